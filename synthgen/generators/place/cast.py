"""The options and the streams' class names, worked out into what is inserted under which id."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from synthgen.errors import InputError, nearest
from synthgen.generators.place.options import Place
from synthgen.generators.streets import GROUNDS, PEOPLE, Role, role_of, role_table
from synthgen.sample import IGNORE, Sample, relabelled_mask


@dataclass(frozen=True)
class Target:
    """A class to insert."""

    name: str  # as the recipe or the bank has it
    role: Role
    label: int
    like: tuple[int, ...]  # the classes whose real objects show where it goes

    @property
    def stands(self) -> bool:
        return self.role != Role.SIGN


class Cast:
    """`offered` has the role of each of the bank's classes. All ids are the output's."""

    def __init__(self, options: Place, name: str, source: Sequence[str], offered: Mapping[str, Role]) -> None:
        self.at, self._options, self._source = f"generators.{name}", options, source
        self._roles = self._source_roles(offered)
        wanted = {name: self._role(name, offered) for name in self._wanted(offered)}
        own = {name: self._own_class(name, role) for name, role in wanted.items()}
        likes = {name: self._like(own[name], role) for name, role in wanted.items()}
        merged = [*own.values(), *(name for like in likes.values() for name in like)] if options.label else []
        renamed = {name: options.label or name for name in merged}
        self.classes = tuple(dict.fromkeys(renamed.get(name, name) for name in [*source, *own.values()]))
        ids = {name: self.classes.index(renamed.get(name, name)) for name in [*source, *own.values()]}
        self._ids = [ids[name] for name in source]
        self.targets = [
            Target(name, role, ids[own[name]], tuple(sorted({ids[like] for like in likes[name]})))
            for name, role in wanted.items()
        ]
        self.renames = {t.name: self.classes[t.label] for t in self.targets if t.name not in source} | renamed
        roles = {ids[name]: role for name, role in self._roles.items()} | {t.label: t.role for t in self.targets}
        self.roles = role_table([roles[label] for label in range(len(self.classes))])
        ridden = self.with_role(Role.BICYCLE) if Role.RIDER in wanted.values() else []
        self.watched = sorted({*ridden, *(label for target in self.targets for label in (target.label, *target.like))})
        if "mask" in options.labels and len(self.classes) > IGNORE:
            raise InputError(f"{self.at}: {len(self.classes)} classes, but a mask holds at most {IGNORE}. Set label.")

    def with_role(self, *roles: Role) -> list[int]:
        return [label for label, role in enumerate(self.roles[: len(self.classes)].tolist()) if role in roles]

    def class_name(self, target: Target) -> str:
        """Before `label` merged it with others."""
        return target.name if self._options.label else self.classes[target.label]

    def relabelled(self, sample: Sample) -> Sample:
        if self._ids == list(range(len(self._ids))):
            return sample
        mask = None if sample.mask is None else relabelled_mask(sample.mask, self._ids)
        return replace(sample, mask=mask, objects=sample.objects and sample.objects.relabelled(self._ids))

    def _known(self, key: str, names: Sequence[str]) -> Sequence[str]:
        for name in names:
            if name not in self._source:
                hint = nearest(name, self._source)
                raise InputError(f"{self.at}.{key}: '{self._options.source}' has no class '{name}'. {hint}")
        return names

    def _source_roles(self, offered: Mapping[str, Role]) -> dict[str, Role]:
        roles = {name: role_of(name) for name in self._source}
        roles |= {name: Role.SIGN for name, role in roles.items() if not role and offered.get(name) == Role.SIGN}
        if {name.casefold() for name, role in roles.items() if role != Role.SIGN} == {"other"} and len(roles) > 1:
            return dict.fromkeys(roles, Role.SIGN)  # the fourth of GTSDB's classes
        if ground := self._known("ground", self._options.ground or ()):
            roles |= {name: Role.OTHER for name, role in roles.items() if role in GROUNDS}
            roles |= {name: role_of(name) if role_of(name) in GROUNDS else Role.ROAD for name in ground}
        if "mask" in self._options.labels and not set(GROUNDS) & set(roles.values()):
            raise InputError(
                f"{self.at}: no class of '{self._options.source}' is named like a road or a pavement. "
                f"Name those that objects stand on with 'ground'. {nearest('', self._source)}"
            )
        return roles

    def _wanted(self, offered: Mapping[str, Role]) -> list[str]:
        options = self._options
        if named := options.objects or options.counts or options.balance:
            return list(named)
        people = {role: name for name, role in reversed([*offered.items()]) if role in PEOPLE}
        if Role.PERSON in people and options.draw_bicycles:
            people = {role: name for name, role in self._roles.items() if role == Role.RIDER} | people
        if known := [name for role, name in sorted(people.items()) if role in self._roles.values()]:
            return known
        if options.bank:
            return list(offered)
        raise InputError(
            f"{self.at}: no class of '{options.source}' is named like people. "
            f"Name those to insert with 'objects'. {nearest('', self._source)}"
        )

    def _role(self, name: str, offered: Mapping[str, Role]) -> Role:
        role = offered.get(name, role_of(name))
        is_drawn = role == Role.RIDER and self._options.draw_bicycles and Role.PERSON in offered.values()
        if name not in offered and not is_drawn and not (role in PEOPLE and role in offered.values()):
            banks = " or ".join(f"'{bank}'" for bank in self._options.bank or [self._options.source])
            raise InputError(f"{self.at}: there is no class '{name}' in {banks} to insert. {nearest(name, offered)}")
        return role

    def _own_class(self, name: str, role: Role) -> str:
        """The source's name for the class, if it has one."""
        if name not in self._source:
            return next((other for other, its in self._roles.items() if its == role and role in PEOPLE), name)
        if role == Role.SIGN and self._roles[name] != Role.SIGN:
            if self._options.label:
                return self._options.label
            raise InputError(f"{self.at}: '{name}' is a sign in the bank, and something else in the frames. Set label.")
        return name

    def _like(self, name: str, role: Role) -> Sequence[str]:
        if self._options.like:
            return self._known("like", self._options.like)
        if role == Role.SIGN and (signs := [other for other, its in self._roles.items() if its == Role.SIGN]):
            return signs
        if name not in self._source:
            raise InputError(
                f"{self.at}: '{self._options.source}' has no class like '{name}', so any real ones in its frames would "
                f"be taught as background. Name the classes that they have with 'like'. {nearest('', self._source)}"
            )
        return [name]
