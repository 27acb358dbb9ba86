"""The user's own template, held against the data before any call is made."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase

from voirdire.data.nested import key_of
from voirdire.data.roles import ROLES
from voirdire.data.table import Table
from voirdire.data.text import read_text
from voirdire.errors import InputError
from voirdire.prompts.template import from_user, variable_name, variables
from voirdire.types import Item
from voirdire.wording import quoted, suggestion

_SHOWN = ("question", "context", "answer_a", "answer_b", "choices")
# In other data these roles' usual names mean something else, such as the gold answer.
_GRADING = ("candidate", "reference", "rubric")
CHOICE_FIELDS = tuple(f"choice_{letter}" for letter in ascii_lowercase)
_CHOICE_NAMES = {"labels", "label_forms", "lettered_options", *CHOICE_FIELDS}
_STARTER_COLUMNS = ("level",)


def template_text(source: Path | str) -> str:
    return source if isinstance(source, str) else read_text(source)


@dataclass(frozen=True)
class UserTemplate:
    """With no source, it uses no names, and leaves the prompt to the built-in template."""

    # A file, or the text itself.
    source: Path | str | None
    table: Table | None
    # Whether the items are single answers to grade.
    grades: bool = False

    @property
    def roles(self) -> tuple[str, ...]:
        return (*_SHOWN, *_GRADING) if self.grades else _SHOWN

    @cached_property
    def text(self) -> str | None:
        if self.source is None:
            return None
        return from_user(template_text(self.source), self._names) or " "

    @cached_property
    def aliases(self) -> dict[str, str]:
        fields = {name: self._names[variable_name(name)] for name in sorted(self._variables)}
        return {name: field for name, field in fields.items() if name != field}

    @property
    def fields(self) -> set[str]:
        """Those of an item that it shows."""
        return {self.aliases.get(name, name) for name in self._variables}

    def own_columns(self, also: Iterable[str] = ()) -> set[str]:
        """The columns that it shows beside the roles, or that are `also` shown."""
        shown = self.fields.union(also) - set(self.roles)
        return shown & self.table.columns.keys() if self.table else set()

    def shows_choices(self, items: Sequence[Item]) -> bool:
        """Whether it shows the options as they are placed, not as the file has them."""
        most = max(len(item.choices) for item in items)
        ways = ({"choices"}, {"lettered_options"}, set(CHOICE_FIELDS[:most]))
        return self.text is None or any(way <= self.fields for way in ways)

    def withhold(self, role: str) -> None:
        """Refuse a template that gives the gold `answer` or `label` away."""
        if not self.table:
            return
        # There is a column for each rater and each criterion.
        read = (v for k, v in self.table.mapping.items() if k.partition(".")[0] == role)
        columns = {self.table.find(role), *",".join(read).split(",")}
        paths = [self.table.steps(column) for column in columns if column]
        # An object gives each of its fields away, unless a role stands for that name.
        holders = {key_of(p[:end]) for p in paths for end in range(1, len(p))} - set(self.roles)
        if (columns | holders) & {variable_name(name) for name in self._variables}:
            what = "the judge the label" if role == "label" else "the model the gold answer"
            raise InputError(
                f"The template {quoted(self.source, 200)} shows {what}. Take that field out."
            )

    def check(self, items: Sequence[Item]) -> None:
        """Refuse a prompt that leaves out a part of the items."""
        roles = (*_SHOWN, "candidate") if self.grades else _SHOWN
        filled = {role for item in items for role in roles if item.fields.get(role)}
        if self.text is None:
            # A conversation holds its own question, and a rubric may need none.
            talks = self.grades or all(i.fields.get("answer_a", "").startswith("[") for i in items)
            if self.table and "question" not in filled and not talks:
                self.table.require("question")
            return
        needed = filled - self.fields
        own_columns = set(self.table.mapping.get("choices", "").split(",") if self.table else [""])
        # Labels that all items share may be written out in the template itself.
        shared = len({item.choices for item in items}) == 1 and len(items) > 1
        if not (shared or self.shows_choices(items) or own_columns <= self.fields):
            needed.add("choices")
        if needed:
            name = min(needed)
            raise InputError(
                f"The template {quoted(self.source, 200)} leaves out `{name}`, so the model "
                f"would never see it. Add `{{{{ {name} }}}}`."
                + (" Or pass `--column context=`." if name == "context" else "")
            )

    @cached_property
    def _names(self) -> dict[str, str]:
        """Every name that a template may use, and the field that it stands for."""
        names = {name: role for role in reversed(self.roles) for name in ROLES[role].split()}
        names |= {name: name for name in (self.table.columns if self.table else _STARTER_COLUMNS)}
        # A role's own header must follow the role, or a swapped pair would not be swapped.
        for role in self.roles:
            if self.table and role != "choices" and (column := self.table.find(role)):
                names[column] = role
        return names | {name: name for name in (*self.roles, *_CHOICE_NAMES, "rubric")}

    @cached_property
    def _variables(self) -> set[str]:
        used = variables(self.text or "")
        for name in sorted(used):
            if variable_name(name) not in self._names:
                known = sorted(set(self._names.values()) - _CHOICE_NAMES)
                raise InputError(
                    f"The template uses {quoted(name)}, which the data does not have. "
                    + suggestion(name, known)
                )
        return used
