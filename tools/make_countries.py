"""Remake the list of countries' names, from Babel's: python -m tools.make_countries

Loading all of their locales would take a web process most of a second.
"""

import re
from collections import defaultdict

from babel.languages import get_official_languages

from gallery import languages
from gallery.places.countries import FILE
from gallery.places.spelling import SEPARATOR, fold
from gallery.places.tables import tables

LARGEST_LANGUAGES = [
    "ar", "bn", "de", "es", "fa", "fr", "hi", "id", "it", "ja", "ko", "nl", "pl", "pt", "pt_PT",
    "ru", "sv", "th", "tr", "uk", "ur", "vi", "zh", "zh_Hant",
]  # fmt: skip
# What people type, and what GeoNames has, where Babel has something else.
ENGLISH_NAMES = {
    "AE": "UAE, U.A.E., Emirates",
    "BA": "Bosnia",
    "BQ": "Bonaire, Bonaire Saint Eustatius and Saba",
    "CC": "Cocos Islands",
    "CD": "Democratic Republic of the Congo, Democratic Republic of Congo, DR Congo, DRC, Zaire",
    "CG": "Republic of the Congo, Republic of Congo, Congo",
    "CI": "Ivory Coast",
    "CN": "PRC, People's Republic of China",
    "CV": "Cabo Verde",
    "CZ": "Czech Republic",
    "FK": "Falklands",
    "FO": "Faroes",
    "GB": "UK, U.K., Britain, Great Britain",
    "GS": "South Georgia and the South Sandwich Islands",
    "HK": "Hong Kong",
    "HM": "Heard Island and McDonald Islands",
    "IE": "Republic of Ireland",
    "KR": "Korea, Republic of Korea",
    "MK": "Macedonia",
    "MM": "Myanmar, Burma",
    "MO": "Macao, Macau",
    "NL": "Holland",
    "NZ": "NZ",
    "PN": "Pitcairn",
    "PS": "Palestine, Palestinian Territory",
    "RU": "Russian Federation",
    "SH": "Saint Helena",
    "SZ": "Swaziland",
    "TC": "Turks and Caicos",
    "TF": "French Southern Territories",
    "TL": "East Timor",
    "TR": "Turkey",
    "UM": "United States Minor Outlying Islands",
    "US": "USA, U.S.A., US, U.S., America, United States of America",
    "VA": "Vatican, Holy See",
    "VC": "Saint Vincent and the Grenadines",
    "VN": "Viet Nam",
}
# Babel has only the formal ones.
FOREIGN_NAMES = {
    "GB": "Großbritannien, Grande-Bretagne, Gran Bretaña, Gran Bretagna, Grã-Bretanha",
    "HK": "Hongkong, 香港",
    "KR": "Corea, Corée, Coreia, 한국",
    "NL": "Holanda, Hollande, Olanda, Голландия",
    "US": "Amerika, EEUU, EE. UU., EUA, США, アメリカ",
}
# Foreign names that in English are words, people or cities. They need their own language.
ENGLISH_WORDS = {
    "chili", "dominique", "granada", "grenade", "indie", "island", "maurice", "mauricio", "somali",
    "suede", "swiss",
}  # fmt: skip
# Shorter ones are some word in most languages, as Vietnamese "Mỹ" and "Ý" are.
LEAST_LATIN_LETTERS = 4


def listed_in(table: dict[str, str], code: str) -> set[str]:
    return {fold(name) for name in table.get(code, "").split(",")} - {""}


def foreign_names(code: str) -> set[str]:
    own = map(languages.locale_name, get_official_languages(code, de_facto=True))
    names = (languages.locale(each).territories.get(code) for each in (*LARGEST_LANGUAGES, *own))
    folded = {fold(re.sub(r"[(\uff08].*", "", name)) for name in names if name}
    usable = {name for name in folded if len(name) >= LEAST_LATIN_LETTERS or not name.isascii()}
    return (usable - ENGLISH_WORDS) | listed_in(FOREIGN_NAMES, code)


def main() -> None:
    known = tables()
    spelt = [known.country_name[row] for row in range(1, len(known.country_name.ends))]
    countries, english = {}, {}
    for code, name in languages.locale(languages.ENGLISH).territories.items():
        names = {fold(name), fold(name.replace("&", "and"))} | listed_in(ENGLISH_NAMES, code)
        for country in (each for each in spelt if fold(each) in names):
            countries[code], english[code] = country, names
    foreign = {code: foreign_names(code) for code in countries}
    owners = defaultdict(set)
    for code in countries:
        for name in english[code] | foreign[code]:
            owners[name].add(code)
    with FILE.open("w", encoding="utf-8", newline="\n") as file:
        for code, country in sorted(countries.items()):
            sole = {name for name in foreign[code] - english[code] if len(owners[name]) == 1}
            lists = (SEPARATOR.join(sorted(names)) for names in (english[code], sole))
            print(code, country, *lists, sep="\t", file=file)


if __name__ == "__main__":
    main()
