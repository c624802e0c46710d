"""Shrinks a waiting MPI process to the few lines of memory that libmpidbg's answers rest on.

    mpiexec -n 1 type_zoo init random 3 14 hold &    # for MPI-types.image
    mpiexec -n 4 type_zoo init make comms hold &     # for MPI-comms.image, from rank 0
    mpiexec -n 2 ./queues 1 &                        # for MPI-queues.image, from rank 1; it is
                                                     # ../libmpidbg/calls/queues.c, led by jobs.py
    python3 make_seed.py PID build/tests/bin/fuzz_memory seeds/NAME.image

seeds/types.json is what `mpidbg types --json` says of the first of these.
"""

import itertools
import os
import subprocess
import sys
from pathlib import Path

from images import LINE, MODULES, PAGE, pack

ZEROS = bytes(LINE)


def module_of(file):
    names = (number for number, name in enumerate(MODULES) if name and name in file)
    return next(names, 1 if file.startswith("/") else 0)


def read_image(pid):
    """The writable memory: each page's first line, and all that aren't zeros."""
    image, module, previous_end = {}, 0, 0
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for mapping in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, permissions, _, _, _, *file = mapping.split(maxsplit=5)
            start, end = (int(number, 16) for number in span.split("-"))
            is_bss = not file and start == previous_end
            module = module if is_bss else module_of("".join(file))
            previous_end = end if file else 0
            if not permissions.startswith("rw") or end - start > 64 << 20:
                continue
            contents = os.pread(memory.fileno(), end - start, start)
            for at in range(0, end - start, LINE):
                if at % PAGE == 0 or contents[at:at + LINE] != ZEROS:
                    image[start + at] = module, contents[at:at + LINE]
    return image


def shrink(image, groups, change, answers):
    """Applies `change` to each group of lines where that leaves the answers as they are."""
    wanted, pending = answers(image), [groups]
    while pending:
        groups = pending.pop()
        trial = change(image, set(itertools.chain.from_iterable(groups)))
        if answers(trial) == wanted:
            image = trial
        elif len(groups) > 1:
            pending += [groups[:len(groups) // 2], groups[len(groups) // 2:]]
    return image


def dropped(image, addresses):
    return {address: line for address, line in image.items() if address not in addresses}


def zeroed(image, words):
    def cleared(address, line):
        return b"".join(bytes(8) if address + at in words else line[at:at + 8]
                        for at in range(0, LINE, 8))
    return {address: (module, cleared(address, line)) for address, (module, line) in image.items()}


def with_gaps_filled(image):
    """Lines of zeros inside an object, so that the fuzzer can change those fields too."""
    filled = dict(image)
    for first, second in itertools.pairwise(sorted(image)):
        if second - first <= 3 * LINE:
            filled.update((at, (image[first][0], ZEROS)) for at in range(first + LINE, second, LINE)
                          if at // PAGE == first // PAGE)
    return filled


def main(pid, fuzz_memory, seed):
    def answers(image):
        Path(seed).write_bytes(pack(image))
        return subprocess.check_output([fuzz_memory, seed], env={"FUZZ_VERBOSE": "1"})

    image = read_image(pid)
    pages = [list(lines) for _, lines in itertools.groupby(image, lambda at: at // PAGE)]
    image = shrink(image, pages, dropped, answers)
    image = shrink(image, [[address] for address in image], dropped, answers)
    # This also wipes whatever else the process had there.
    words = [[address + at] for address, (_, line) in image.items() for at in range(0, LINE, 8)
             if any(line[at:at + 8])]
    image = shrink(image, words, zeroed, answers)
    sys.stdout.buffer.write(answers(with_gaps_filled(image)))


if __name__ == "__main__":
    main(*sys.argv[1:])
