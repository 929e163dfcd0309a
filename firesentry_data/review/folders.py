"""Tasks as folders, for people who cannot be reached through one server. A `channel.Channel`."""

import json
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from zipfile import ZIP_DEFLATED, ZipFile

from firesentry_data.review.channel import LABELS, Parcel, Remark, Work
from firesentry_data.review.events import Planned
from firesentry_data.review.formats import cvat_xml
from firesentry_data.review.formats.bundles import Walk
from firesentry_data.review.formats.reading import FORMATS, read_export
from firesentry_data.review.shapes import Drawing
from firesentry_data.review.verdicts import parse
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.limits import check_file_size
from firesentry_data.spec.review_options import FIRE_LABEL
from firesentry_data.store.outputs import new_folder, write_file

RETURNED, VERDICTS, REASONS = "returned", "verdicts.txt", "reasons.txt"
_REST = "rest"
_MAX_VERDICTS_BYTES = 2**24
_CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini")

_SETUP = """{task}, for {person}

1. In CVAT, create a task. Paste labels.json into its "Raw" labels, and upload images.zip.
"""
_UPLOAD = """   Then choose "Upload annotations", the format "CVAT 1.1" and annotations.zip.
   Leave "Convert masks to polygons" off: it loses pixels.
"""
_DRAW = f"""2. Draw the {{meaning}} with the label "fire". "background" erases. A frame left empty means "no fire".
3. Export the task as {FORMATS}, and put that file in {RETURNED}/.
"""
_JUDGE = f"""2. Check that each mask shows the {{meaning}}, and write your verdicts in {VERDICTS}.
3. If you corrected a mask, export the task and put that file in {RETURNED}/.
"""
_VERDICTS_HEAD = """# After a frame's colon, write "approve", or what is wrong with it.
# When you have seen them all, "approve" after "rest:" covers the frames that you left blank.
"""
_MEANINGS = {"active": "ground that is on fire", "affected": "burning and burned ground"}


@dataclass(frozen=True)
class Folders:
    root: Path
    meaning: str
    walk: Walk
    resend: bool = False
    """Whether a folder that is not there counts as deleted. Usually it is with its person."""

    def reaches(self, person: str) -> bool:
        return True

    def send(self, parcel: Parcel, reasons: list[Remark]) -> str:
        plan = parcel.plan
        if not (self.root / plan.task).exists():
            drawn, judged = any(item.mask for item in plan.items), plan.kind == "review"
            with new_folder(self.root / plan.task) as folder:
                (folder / RETURNED).mkdir()
                # CVAT's Raw editor refuses a label without a type or attributes, though its API does not.
                labels = [each | {"type": "any", "attributes": []} for each in LABELS]
                (folder / "labels.json").write_text(json.dumps(labels))
                text = _SETUP + (_UPLOAD if drawn else "") + (_JUDGE if judged else _DRAW)
                text += f"\n{REASONS} says what the reviewers found wrong.\n" if plan.kind == "rework" else ""
                text = text.format(task=plan.task, person=plan.person, meaning=_MEANINGS[self.meaning])
                (folder / "README.txt").write_text(text, "utf-8")
                parcel.write_pictures(folder / "images.zip")
                if drawn:
                    with (
                        ZipFile(folder / "annotations.zip", "w", ZIP_DEFLATED) as archive,
                        archive.open(cvat_xml.NAME, "w", force_zip64=True) as file,
                    ):
                        file.writelines(cvat_xml.write(parcel.masks()))
                if judged:
                    lines = "".join(f"{name}: \n" for name in [*(item.name for item in plan.items), _REST])
                    (folder / VERDICTS).write_text(_VERDICTS_HEAD + lines, "utf-8")
        self.tell(plan, plan.task, reasons)
        return plan.task

    def tell(self, plan: Planned, address: str, reasons: list[Remark]) -> None:
        if reasons and self._folder(address).is_dir():
            lines = (f"{each.name}: {' '.join(each.text.split())}\n" for each in reasons)
            write_file(self._folder(address) / REASONS, "".join(lines).encode())

    def _folder(self, address: str) -> Path:
        return self.root / Path(address).name

    def collect(self, plan: Planned, address: str) -> list[Work] | None:
        folder, names = self._folder(address), [item.name for item in plan.items]
        if not folder.is_dir():
            away = f"Its folder is not in {self.root}. Put it back there, or make it again with --resend."
            return None if self.resend else [Work([], False, notes=[away])]
        drawings, notes = _read_returned(folder / RETURNED, names, self.walk)
        if plan.kind != "review":
            return [] if drawings is None else [Work(names, True, drawings=drawings, notes=notes)]
        remarks = _read_verdicts(folder / VERDICTS, names)
        completed = drawings is not None or any(parse(remark)[1] for remark in remarks)
        return [Work(names, completed, drawings=drawings, remarks=remarks, notes=notes)]


def _key(name: str) -> str:
    """A picture's name without the folders and the extension, which some formats add or drop."""
    return PureWindowsPath(name.strip()).stem.casefold()


def _read_returned(folder: Path, names: list[str], walk: Walk) -> tuple[dict[str, Drawing] | None, list[str]]:
    found = sorted(each for each in folder.glob("[!.]*") if each.name not in _CLUTTER)
    if not found:
        return None, []
    if len(found) > 1 and any(each.suffix.lower() == ".zip" for each in found):
        raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}. Keep only the newest export.")
    path = found[0] if len(found) == 1 and found[0].is_file() else folder
    export = read_export(path, FIRE_LABEL, walk)
    if export.frames is not None:
        if export.frames[-1] >= len(names):
            raise InputError(f"{path} reaches frame {export.frames[-1]}, but its task has {len(names)} pictures.")
        drawings = {names[frame]: export.drawing(position) for position, frame in enumerate(export.frames)}
        empty = sum(not drawing.shapes for drawing in drawings.values())
        notes = [f'{empty} frames without shapes count as "no fire": this format does not show deleted ones.']
        return drawings, notes if empty else []
    known, drawings = {_key(name): name for name in names}, {}
    for drawing in map(export.drawing, range(len(export.names))):
        if (name := known.pop(_key(drawing.name), None)) is None:
            raise InputError(f"{path} lists {drawing.name} twice, or it is not this task's. Is it in the right folder?")
        drawings[name] = drawing
    return drawings, []


def _read_verdicts(path: Path, names: list[str]) -> list[Remark]:
    if not path.is_file():
        return []
    check_file_size(path, _MAX_VERDICTS_BYTES, "Keep to a line for each picture.")
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as that.") from None
    known, remarks = {spelling: name for name in names for spelling in (name, _key(name))}, []
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        head, _, text = line.replace("\N{FULLWIDTH COLON}", ":").partition(":")
        # All of the head must match, or a rejection that lacks its colon would pass for a blank.
        if (head := head.strip().casefold()) not in known and head != _REST:
            raise InputError(f"{path}, line {number}: start with one of the task's pictures or 'rest', then a colon.")
        if text.strip() and head == _REST:
            opinion, _ = parse(Remark(names[0], text))
            remarks.append(Remark(names[0], "approve rest" if opinion.approved else f"reject rest: {opinion.reason}"))
        elif text.strip():
            remarks.append(Remark(known[head], text))
    return remarks
