"""Write the dock's texts as a file for Qt Linguist: python3 scripts/collect_texts.py de"""

import ast
import sys
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent, parse

ROOT = Path(__file__).resolve().parents[1]


def texts() -> list[str]:
    nodes = (
        n for file in sorted(ROOT.glob("ui/*.py")) for n in ast.walk(ast.parse(file.read_bytes()))
    )
    calls = (n for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "id", "") == "tr")
    return list(dict.fromkeys(ast.literal_eval(call.args[0]) for call in calls))


def collect(language: str, folder: Path) -> Path:
    """Translations that the file has already are kept."""
    file = folder / f"truthtrail_{language}.ts"
    old = parse(file).iter("message") if file.exists() else ()
    known = {message.findtext("source"): message.findtext("translation") for message in old}
    root = Element("TS", version="2.1", language=language)
    context = SubElement(root, "context")
    SubElement(context, "name").text = "TruthTrail"
    for text in texts():
        message = SubElement(context, "message")
        SubElement(message, "source").text = text
        state = {} if known.get(text) else {"type": "unfinished"}
        SubElement(message, "translation", state).text = known.get(text)
    indent(root)
    folder.mkdir(exist_ok=True)
    ElementTree(root).write(file, "utf-8", xml_declaration=True)
    return file


if __name__ == "__main__":
    print(collect(sys.argv[1], ROOT / "i18n"))
