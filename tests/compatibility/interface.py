"""What programs and scripts rely on, as lines that interface.txt keeps.

    python3 tests/compatibility/interface.py    adds what is new to that file, and removes nothing

Layouts are those of 64-bit Linux, which x86-64 and aarch64 share.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import build  # noqa: E402

RECORD = Path(__file__).with_name("interface.txt")
INCLUDE_FOLDERS = sorted(build.SOURCE.glob("lib*/include"))

# Its caller states its version, so members may be added at its end.
MAY_GROW = {"mpid_callbacks_t"}
# In place of any one MPI's, whose types differ.
MPI_HEADER = "typedef struct communicator *MPI_Comm;\n"


def symbols(folder):
    for path in sorted(folder.glob("**/lib*.so")):
        soname = re.search(r"soname: \[(.*)\]", build.run("readelf", "-d", path).stdout)
        yield f"library {path.relative_to(folder)}" + (f" is {soname[1]}" if soname else "")
        if not soname or soname[1].startswith(path.name):
            names = build.run("nm", "-D", "--defined-only", "--format=just-symbols", path).stdout
            yield from (f"symbol {path.name} {name}" for name in names.split())


def options(folder):
    for path in sorted(folder.iterdir()):
        words = re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", build.run(path, "--help").stdout)
        yield from (f"option {path.name} {word}" for word in words)


def variables(source):
    """The environment variables that the manual names and the code reads."""
    def found(pattern, *globs):
        paths = (path for glob in globs for path in source.glob(glob))
        return {name for path in paths for name in re.findall(pattern, path.read_text())}

    name = r"((?:ROOFLINE|LARM|PMMPI|MPIDBG)_[A-Z0-9_]+)"
    read = found(f'"{name}"', "lib*/**/*.[ch]", "tools/**/*.[ch]", "tools/python/**/*.py")
    return {f"variable {each}" for each in read & found(name, "docs/*.md")}


def _is_ours(name):
    return bool(re.match("(?i)roofline_|pm_mpi_|mpid_|langHandle", name))


def _struct_lines(name, record):
    """Each line is a pair: its text, and a C expression for the number that ends it, or None."""
    if name not in MAY_GROW:
        yield f"struct {name} has size", f"sizeof({name})"
    for field in record["inner"]:
        if field["kind"] == "FieldDecl":
            yield (f"member {name}.{field['name']} is {field['type']['qualType']} at",
                   f"offsetof({name}, {field['name']})")


def _declaration_lines(declarations):
    for before, node in zip([{}] + declarations, declarations):
        kind, name = node["kind"], node.get("name", "")
        if kind == "EnumDecl":
            names = [item.get("name", "") for item in node.get("inner", [])]
            yield from ((f"constant {name} is", name) for name in names if _is_ours(name))
        elif not _is_ours(name):
            continue
        elif kind == "FunctionDecl":
            yield f"function {name} is {node['type']['qualType']}", None
        elif kind == "RecordDecl" and node.get("completeDefinition"):
            yield from _struct_lines(f"struct {name}", node)
        elif kind == "TypedefDecl" and before.get("completeDefinition") and "name" not in before:
            yield from _struct_lines(name, before)
        elif kind == "TypedefDecl":
            yield f"type {name} is {node['type']['qualType']}", None


def declarations(include_folders):
    """clang reads the headers, and the build's own compiler gives their numbers."""
    headers = [path.relative_to(folder) for folder in include_folders
               for path in sorted(folder.glob("*/*.h"))]
    yield from (f"header {header}" for header in headers)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "probe.c")
        source.with_name("mpi.h").write_text(MPI_HEADER)
        includes = "".join(f"#include <{name}>\n" for name in [*headers, "stddef.h", "stdio.h"])
        source.write_text(includes)
        flags = [f"-I{path}" for path in (folder, *include_folders)]

        macros = build.run("clang", *flags, "-E", "-dM", source).stdout
        yield from (f"macro {name} is {value}" for name, value
                    in re.findall(r"(?m)^#define (\S+) (.+)", macros) if _is_ours(name))

        tree = build.run("clang", *flags, "-fsyntax-only", "-Xclang", "-ast-dump=json", source)
        prints = [f'printf("%s %lld\\n", "{text}", (long long)({number}));' if number
                  else f'puts("{text}");'
                  for text, number in _declaration_lines(json.loads(tree.stdout)["inner"])]
        source.write_text(includes + "int main(void) {\n" + "\n".join(prints) + "}\n")
        build.run(build.CONFIG["cc"], *flags, source, "-o", source.with_suffix(""))
        yield from build.run(source.with_suffix("")).stdout.splitlines()


def current():
    return {*symbols(build.ROOT / "lib"), *options(build.ROOT / "bin"),
            *variables(build.SOURCE), *declarations(INCLUDE_FOLDERS)}


def recorded():
    return set(RECORD.read_text().splitlines())


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded() | current())))
