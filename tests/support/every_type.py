"""Records with awkward values of every type."""

import base64

SCHEMA = (
    "id:INT64, flag:BOOL, whole:INT64, real:FLOAT64, price:NUMERIC(9, 2), wide:NUMERIC(38, 9), "
    "words:STRING, blob:BYTES, day:DATE, clock:TIME, moment:TIMESTAMP, "
    "geo:STRUCT<lat FLOAT64, tags ARRAY<STRING>>, items:ARRAY<STRUCT<n INT64>>"
)
AWKWARD = [
    "",
    " ",
    "a,b",
    'say "hi"',
    '"',
    "two\nlines",
    "cr\r\n",
    "żółw 🐢",
    "\ufeffx",
    "NULL",
    "\0",
]


def random_record(dice, number):
    def words():
        return "".join(dice.choices(AWKWARD, k=dice.randint(1, 4)))

    def clock():
        return f"{dice.randrange(24):02}:30:59.{dice.randrange(10**5):05}1"

    day = f"{dice.choice([1, 1969, 2026, 9999]):04}-12-31"
    record = {
        "flag": dice.random() < 0.5,
        "whole": dice.choice([0, -1, 2**63 - 1, -(2**63), dice.getrandbits(40)]),
        "real": dice.choice([0.1, 2.0, -1.7976931348623157e308, 5e-324, dice.random()]),
        "price": dice.choice(["0.10", "-9999999.99"]),
        "wide": dice.choice(["0.000000001", "9" * 29 + "." + "9" * 9]),
        "words": words(),
        "blob": base64.b64encode(dice.randbytes(dice.randrange(20))).decode(),
        "day": day,
        "clock": clock(),
        "moment": f"{day}T{clock()}Z",
        "geo": {"lat": dice.choice([None, 1.5]), "tags": [words(), None][: dice.randrange(3)]},
        "items": [{"n": 1}, {"n": None}, None][: dice.randrange(4)],
    }
    return {"id": number} | {k: None if dice.random() < 0.2 else v for k, v in record.items()}
