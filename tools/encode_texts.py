"""Remake the vectors of common things and sentences: python -m tools.encode_texts

`things.txt` is model-written, and the sentences are put together at random.
"""

import random
import re
from pathlib import Path

import numpy as np

from retrieval.engine.encoder.runtime import TextEncoder
from retrieval.engine.encoder_profiles.profile import TEXTS_FILE
from tools.samples import chosen_profile, converted_model

THINGS = re.split(r", |\n", Path(__file__).with_name("things.txt").read_text().strip())
SENTENCES = 400
WHO = (
    "a man,a woman,a boy,a girl,a child,two men,two women,children,a group of people,an old man,"
    "a young woman,a dog,two dogs,a cat,a couple,a crowd"
)
COLOURS = "red,blue,black,white,yellow,green,brown,pink"
DOING = (
    "standing,sitting,walking,running,playing,jumping,lying,smiling,riding,climbing,eating,posing,"
    "working,swimming,dancing"
)
WHERE = (
    "in a park,on a street,at the beach,in the snow,in a field,indoors,in the water,on the grass,"
    "in the mountains,in a forest,at night,in front of a building,at a table,on a stage,,"
)


def sentence(chance: random.Random) -> str:
    def one(choices: str) -> str:
        return chance.choice(choices.split(","))

    who = one(WHO)
    wearing = chance.choice(["", f"in {one(COLOURS)}"])
    words = [who, wearing, one(DOING), one(WHERE)]
    return " ".join(filter(None, [*words, chance.choice(["", f"with a {chance.choice(THINGS)}"])]))


def main() -> None:
    profile, chance = chosen_profile(), random.Random(0)
    with converted_model(profile) as model:
        encoder = TextEncoder(model, profile.sizes, threads=0)
        things, sentences = (
            np.array([*map(encoder, texts)], np.float16)
            for texts in (THINGS, [sentence(chance) for _ in range(SENTENCES)])
        )
    np.savez_compressed(profile.data / TEXTS_FILE, things=things, sentences=sentences)


if __name__ == "__main__":
    main()
