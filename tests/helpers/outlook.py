"""Writing an Outlook message, which is an OLE compound file with a stream for each property."""

import struct

END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def msg(subject, body, attachment, content):
    def properties(header, values):
        streams, table = {}, header
        for tag, value in values.items():
            data = value if isinstance(value, bytes) else value.encode("utf-16-le")
            streams[f"__substg1.0_{tag:08X}"] = data
            table += struct.pack("<IIII", tag, 6, len(data), 0)
        return streams | {"__properties_version1.0": table}

    root = properties(bytes(32), {0x0037001F: subject, 0x1000001F: body})
    root["__attach_version1.0_#00000000"] = properties(
        bytes(8), {0x3707001F: attachment, 0x37010102: content}
    )
    return _compound_file(root)


def _compound_file(root):
    """Lay out a tree of streams, each under 4,096 bytes, which all go in the mini stream."""
    entries, small, small_table = [["Root Entry", 5, FREE, FREE, 0, 0]], b"", []

    def add(parent, children):
        nonlocal small
        before = None
        for name, child in children.items():
            entries.append(entry := [name, 1 if isinstance(child, dict) else 2, FREE, FREE, 0, 0])
            (before or parent)[2 if before else 3], before = len(entries) - 1, entry
            if isinstance(child, dict):
                add(entry, child)
            else:
                entry[4:] = len(small_table), len(child)
                small += _chained(child, 64, small_table)

    add(entries[0], root)
    table = [0xFFFFFFFD]
    entries[0][4:] = len(table), len(small)
    sectors = _chained(small, 512, table)
    small_table_at, sectors = len(table), sectors + _chained(_numbers(small_table), 512, table)
    directory = b"".join(
        struct.pack(
            "<64sHBBIII36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, FREE, *rest
        )
        for name, kind, *rest in entries
    )
    directory_at, sectors = len(table), sectors + _chained(directory, 512, table)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H10x9I", 62, 3, 0xFFFE, 9, 6, 1, directory_at, 0, 4096, small_table_at, 1, END, 0, 0
    )
    return header.ljust(512, b"\xff") + _numbers(table) + sectors


def _chained(data, size, table):
    count = -(-len(data) // size)
    table += [*range(len(table) + 1, len(table) + count), END]
    return data.ljust(count * size, b"\0")


def _numbers(numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers).ljust(512, b"\xff")
