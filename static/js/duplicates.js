// Warns before every copy of a picture goes to the trash.

const form = document.querySelector("#selection form");
const usual = form.dataset.confirm;

// On the form itself, so that it runs before the question is asked.
form.addEventListener("submit", () => {
  const groups = [...document.querySelectorAll(".groups [data-size]")];
  const emptied = groups.filter((group) => group.querySelectorAll(".pick:checked").length === Number(group.dataset.size)).length;
  const pictures = emptied === 1 ? "one picture" : `${emptied} pictures`;
  form.dataset.confirm = emptied ? `You have selected every copy of ${pictures}, so none would be left. Move them all to the trash?` : usual;
});
