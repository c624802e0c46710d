"""A process's memory as fuzz_memory.c takes it, and as a core file.

An image maps the address of each line of 64 bytes to its module's number and its bytes.
"""

import struct

PAGE, LINE = 4096, 64
MODULES = [None, "program", "libmpich.so", "libmpi.so", "libopen-pal.so"]
PACKED_LINE = struct.Struct(f"<Q{LINE}s")


def pack(image):
    return b"".join(PACKED_LINE.pack(address + module, line)
                    for address, (module, line) in sorted(image.items()))


def unpack(data):
    return {word - word % LINE: (word % LINE, line) for word, line in PACKED_LINE.iter_unpack(data)}


def with_thread(data, waits):
    """Adds the pages that own_stack.h names, with nothing flipped yet."""
    registers, stack, requests, call_byte = 0x1000, 0x2000, 0x3000, 263
    lines = {address: (0, bytes(LINE)) for address in (
        *range(registers, registers + call_byte, LINE), *range(stack, stack + 512, LINE))}
    lines[registers + call_byte // LINE * LINE] = 0, bytes(call_byte % LINE) + bytes([waits])
    lines[requests] = 0, struct.pack("<2I", 0xac000000, 0x2c000000)
    return data + pack(lines)


def segments(image):
    """[module, start, bytes] for each run of pages."""
    runs = []
    for address, (module, line) in sorted(image.items()):
        page = address - address % PAGE
        if not runs or runs[-1][0] != module or runs[-1][1] + len(runs[-1][2]) < page:
            runs.append([module, page, bytearray()])
        _, start, contents = runs[-1]
        contents += bytes(page + PAGE - start - len(contents))
        contents[address - start:address - start + LINE] = line
    return runs


def file_note(runs):
    """NT_FILE. As in a real process, a module's data follows a read-only page of its headers."""
    mappings = []
    for module, start, contents in runs:
        if module:
            if all(name != MODULES[module] for *_, name in mappings):
                mappings.append((start - PAGE, start, 0, MODULES[module]))
            mappings.append((start, start + len(contents), 1, MODULES[module]))
    body = struct.pack("<2Q", len(mappings), PAGE)
    body += b"".join(struct.pack("<3Q", *numbers) for *numbers, _ in mappings)
    body += b"".join(name.encode() + b"\0" for *_, name in mappings)
    return note_of(0x46494c45, body)


def thread_note(runs):
    """NT_PRSTATUS on x86-64, for a thread whose registers all point into the image."""
    return note_of(1, struct.pack("<32xI76x27Q8x", 1, *[runs[0][1]] * 27))


def note_of(kind, body):
    return struct.pack("<3I8s", 5, len(body), kind, b"CORE") + body + bytes(-len(body) % 4)


def core_file(image):
    runs = segments(image)
    note = thread_note(runs) + file_note(runs)
    program_header = struct.Struct("<2I6Q")
    pt_load, pt_note, et_core, x86_64, read_write = 1, 4, 4, 62, 6
    headers = struct.pack("<16s2HI3QI6H", b"\x7fELF\2\1\1", et_core, x86_64, 1, 0, 64, 0, 0, 64,
                          program_header.size, 1 + len(runs), 0, 0, 0)
    offset = len(headers) + program_header.size * (1 + len(runs))
    headers += program_header.pack(pt_note, 0, offset, 0, 0, len(note), 0, 4)
    offset += len(note)
    for _, start, contents in runs:
        size = len(contents)
        headers += program_header.pack(pt_load, read_write, offset, start, 0, size, size, 1)
        offset += size
    return headers + note + b"".join(contents for _, _, contents in runs)
