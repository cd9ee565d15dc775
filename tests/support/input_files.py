"""Writing and damaging input files, and looking at what was read from them."""

_SPLINTERS = [b"\t", b"\n", b"\r", b" ", b",", b";", b'"', b"|", b"#", b"!", b"-", b"\0", b"\xff"]
_SPLINTERS += [b"\x1f", b"9" * 25, b"1e999", b"nan", b"1,234", "²é\u2028".encode(), b"[", b">"]


def damage(rng, data):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        end = rng.choice([start, start + 1, start + rng.randrange(12), start + rng.randrange(200)])
        middle = rng.choice([b"", data[start:end] * 2, *rng.choices(_SPLINTERS, k=3)])
        data = data[:start] + middle + data[end:]
    return data


def write(folder, text, name="input"):
    (path := folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def rows(frame):
    return sorted(frame.itertuples(index=False, name=None))


def known(inputs):
    names = inputs.proteome.names
    return [(names[a], names[b]) for a, b in zip(inputs.known.a, inputs.known.b, strict=True)]


def reading(inputs, key):
    return next(each for each in inputs.readings if each.key == key)
