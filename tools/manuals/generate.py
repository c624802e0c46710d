"""Writes each program's man page and bash completion from its --help, so the three can't differ.

    generate.py VERSION PROGRAMS_FOLDER OUTPUT_FOLDER

This runs at build time, under whatever python3 a cluster has, so it keeps to Python 3.6.
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator, List, Tuple

# An indented option, command or argument, and after two or more spaces what it does.
ENTRY = re.compile(r" {2,4}(\S.*?)(?: {2,}(\S.*))?$")

COMPLETION = """\
# Bash completion for {name}.
{function}() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} i
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${{COMP_WORDS[i]}} == -- ]]; then
            # What follows is the user's own command.
            ((i + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return
        fi
    done
    if [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W '{options}' -- "$word")
    elif ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W '{commands}' -- "$word")
    fi
}}
complete -o default -F {function} {name}
"""


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")


def entries(lines: List[str]) -> List[Tuple[str, str]]:
    """Empty unless the lines are a list of terms, each with what it does."""
    found: List[Tuple[str, str]] = []
    for line in lines:
        match = ENTRY.match(line)
        if match:
            found.append((match.group(1), match.group(2) or ""))
        elif found and line.startswith(" "):
            found[-1] = (found[-1][0], (found[-1][1] + " " + line.strip()).strip())
        else:
            return []
    return found if any(meaning for _, meaning in found) else []


def paragraph(lines: List[str]) -> Iterator[str]:
    if not lines[0].startswith(" ") and lines[0].endswith(":") and entries(lines[1:]):
        yield ".SS " + roff(lines[0][:-1].capitalize())
        lines = lines[1:]
    if entries(lines):
        for term, meaning in entries(lines):
            yield from (".TP", "\\fB" + roff(term) + "\\fR", roff(meaning))
    elif any(line.startswith(" ") for line in lines):
        yield from (".PP", ".nf", *map(roff, lines), ".fi")
    else:
        yield from (".PP", *map(roff, lines))


def man_page(name: str, version: str, help_text: str, others: List[str]) -> str:
    usage, *rest = [part.splitlines() for part in help_text.strip().split("\n\n") if part.strip()]
    summary = re.split(r"[.:](?: |$)", " ".join(rest[0]))[0]
    lines = ['.TH {} 1 "" "hpcprobes {}" "User Commands"'.format(name.upper(), version),
             ".SH NAME", "{} \\- {}".format(name, summary[0].lower() + summary[1:]),
             ".SH SYNOPSIS", ".nf", *(roff(line[len("usage: "):]) for line in usage), ".fi",
             ".SH DESCRIPTION", *(line for part in rest for line in paragraph(part)),
             ".SH SEE ALSO", ".nh", ".ad l",
             "".join("\\fB{}\\fR(1), ".format(roff(other)) for other in others)
             + "and the manual in share/doc/hpcprobes."]
    return "\n".join(lines) + "\n"


def completion(name: str, help_text: str) -> str:
    options = set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", help_text))
    options |= set(re.findall(r"(?m)(?:^ +|\[)(-[a-zA-Z])\b", help_text))
    usage = help_text.split("\n\n")[0]
    commands = re.findall(r"(?m)^(?:usage:)? +{} ([a-z|]+)".format(re.escape(name)), usage)
    return COMPLETION.format(name=name, function="_" + re.sub(r"\W", "_", name),
                             options=" ".join(sorted(options)),
                             commands=" ".join(sorted(set("|".join(commands).split("|")))))


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def main(version: str, programs_folder: str, output_folder: str) -> None:
    programs = sorted(Path(programs_folder).iterdir())
    for program in programs:
        result = subprocess.run([str(program), "--help"], stdout=subprocess.PIPE, encoding="utf-8")
        if result.returncode != 0:
            print("{} can't run here, so it gets no man page".format(program.name), file=sys.stderr)
            continue
        others = [other.name for other in programs if other != program]
        write(Path(output_folder, "man1", program.name + ".1"),
              man_page(program.name, version, result.stdout, others))
        write(Path(output_folder, "completions", program.name),
              completion(program.name, result.stdout))


if __name__ == "__main__":
    main(*sys.argv[1:])
