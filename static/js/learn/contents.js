// The list of lessons, and the row of steps within one.

import { h } from "../dom.js";

const isSolved = (player, lesson, step) => player.isSolved({ lesson: lesson.id, step: step.id });

function lessonCard(player, lesson, index) {
  const exercises = lesson.steps.filter((step) => step.exercise);
  const open = exercises.filter((step) => !isSolved(player, lesson, step));
  const solved = exercises.length - open.length;
  const start = solved && open.length ? open[0] : lesson.steps[0];
  const facts = [lesson.minutes && `${lesson.minutes} min`, exercises.length && `${solved} of ${exercises.length} solved`];
  const file = (form) => h("a", { href: new URL(`learn/${lesson.id}-${form.toLowerCase()}.html`, player.base), download: "" }, form);
  return h(
    "li",
    { className: solved && !open.length ? "card done" : "card" },
    h(
      "button",
      { onclick: () => player.wander({ lesson: lesson.id, step: start.id }) },
      h("span", { className: "number" }, String(index + 1)),
      h("b", {}, lesson.title),
      h("span", { className: "summary" }, lesson.summary),
    ),
    h("div", { className: "facts" }, h("span", {}, facts.filter(Boolean).join(" · ")), ...(player.role === "attendee" ? [] : [file("Handout"), file("Worksheet")])),
    h("div", { className: "meter" }, h("i", { style: `width: ${(100 * solved) / (exercises.length || 1)}%` })),
  );
}

export function lessonCards(player) {
  const how = "Each step has one idea and a live picture. Answers are checked by what they mean, so any right one passes.";
  return [h("h1", {}, "Lessons"), h("p", {}, how), h("ol", {}, ...player.lessons.map((lesson, index) => lessonCard(player, lesson, index)))];
}

export function stepButtons(player, lesson) {
  return lesson.steps.map((step, index) => {
    const solved = isSolved(player, lesson, step);
    const here = step.id === player.place.step;
    const label = `${index + 1}. ${step.title}${solved ? " (solved)" : step.exercise ? " (exercise)" : ""}`;
    const className = ["dot", step.exercise && "exercise", solved && "solved"].filter(Boolean).join(" ");
    const onclick = () => player.wander({ lesson: lesson.id, step: step.id });
    return h("button", { className, title: label, "aria-label": label, "aria-current": here ? "step" : "false", onclick }, solved ? "✓" : String(index + 1));
  });
}
