"""Beam's tests define some steps in Python, and fake others. These do the same in YAML."""

import re

from conformance.program import Lacking

LOCAL_IO = re.compile(r"(ReadFrom|WriteTo)(Csv|Json|Text|Parquet)")


def python_map(code, **more):
    fields = {"element": {"callable": code}}
    return {"type": "MapToFields", "config": {"language": "python", "fields": fields, **more}}


def stand_in_for(step):
    config = step.get("config") or {}
    match step["type"]:
        case "PyMap":
            # This is where the tuple that SizeLimiter gives in Beam holds its message.
            code = config["fn"].replace("x[1][1]", "x.msg")
            argument = "row" if re.search(r"\w\.[a-z]", code) else "row.element"
            return python_map(f"lambda row: ({code})({argument})")
        case "SizeLimiter":
            code = (
                f"def limit(row):\n  if len(row.element) > {config['limit']}:\n"
                "    raise ValueError(row.element)\n  return row.element"
            )
            return python_map(code, error_handling=config["error_handling"])
        case "CreateInts":
            return {"type": "Create", "config": config}
        case "CreateTimestamped":
            dated = {**config, "event_time": {"field": "element", "unit": "s"}}
            return {"type": "Create", "config": dated}
        case "SumGlobally":
            return {"type": "Combine", "config": {"combine": {"element": "sum"}}}
        case "SomeGroupingTransform":
            count = {"count": {"value": "col2", "fn": "count"}}
            return {"type": "Combine", "config": {"group_by": "col1", "combine": count}}
        case "SomeTransform" | "AnotherTransform":
            return {"type": "Flatten"}
        case "ReadFromPubSub":
            row = {"col1": "a", "col2": 1, "col3": 0.5}
            dated = {"elements": [row], "event_time": {"field": "col2", "unit": "s"}}
            return {"type": "Create", "config": dated}
        case "WriteToPubSub":
            return {"type": "WriteToJson", "config": {"path": "published/"}}
    if re.match("ReadFrom|WriteTo", step["type"]) and not LOCAL_IO.fullmatch(step["type"]):
        raise Lacking(f"it needs a server for {step['type']}")
    return None


def with_stand_ins(step, siblings=()):
    step = dict(step)
    children = [*step.get("transforms", []), step.get("source", {}), step.get("sink", {})]
    for key in ("transforms", "extra_transforms"):
        if key in step:
            step[key] = [with_stand_ins(each, children) for each in step[key]]
    for key in ("source", "sink"):
        if key in step:
            step[key] = with_stand_ins(step[key], children)
    if "type" in step and (other := stand_in_for(step)):
        step.pop("config", None)
        # Other steps may refer to it by its type, unless that is ambiguous.
        is_alone = [each.get("type") for each in siblings].count(step["type"]) == 1
        return {**({"name": step["type"]} if is_alone else {}), **step, **other}
    return step
