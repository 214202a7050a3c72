"""Jinja templates and YAML providers."""

import json

import pytest

HOSTILE = "a'b\"c\n- type: Nonsense\n{{ x }} {% y %} #: <&>"


def printed(work, *flags):
    done = work.call("run", "pipeline.yaml", "--fresh", *flags)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_macros_includes_and_loops_give_structure_and_values_stay_text(work):
    work.write(
        "parts/macros.yaml",
        """\
        {% macro create(rows) -%}
        - type: Create
          config: {elements: {{ rows }}}
        {%- endmacro %}
        """,
    )
    work.write("parts/sink.yaml", b"    - {type: WriteToJson, config: {path: '-'}}")
    work.write(
        "pipeline.yaml",
        """\
        {% import 'parts/macros.yaml' as macros %}
        pipeline:
          type: chain
          transforms:
        {{ macros.create(job.rows) | indent(4, true) }}
            - type: MapToFields
              config:
                append: true
                fields:
                  {% for name in ['a', 'b'] %}
                  {{ name }}: n * {{ loop.index }}
                  {% endfor %}
                  shouted: "'{{ job.rows[0].s | upper }}'"
                  chosen: {{ column | safe }}
                  year: {{ datetime.date(2026, 3, 20).year }}
        {% include 'parts/sink.yaml' %}
        """,
    )
    variables = json.dumps({"job": {"rows": [{"n": 2, "s": HOSTILE}]}})
    assert printed(work, "--jinja_variables", variables, "--var", "column=n") == [
        {
            "n": 2,
            "s": HOSTILE,
            "a": 2,
            "b": 4,
            "shouted": HOSTILE.upper(),
            "chosen": 2,
            "year": 2026,
        }
    ]


def computed(work, language, expressions, **variables):
    """What the expressions give for a row in which `n` is 2 and `m` is 3."""
    fields = "".join(f"        f{place}: {each}\n" for place, each in enumerate(expressions))
    work.write(
        "pipeline.yaml",
        "{% macro same(text) %}{{ text }}{% endmacro %}\n"
        "pipeline:\n"
        "  type: chain\n"
        "  source: {type: Create, config: {elements: [{n: 2, m: 3}]}}\n"
        "  sink: {type: WriteToJson, config: {path: '-'}}\n"
        "  transforms:\n"
        "  - type: MapToFields\n"
        "    config:\n"
        f"      language: {language}\n"
        f"      fields:\n{fields}",
    )
    [row] = printed(work, "--jinja_variables", json.dumps(variables))
    return dict(zip(expressions, row.values(), strict=True))


def test_what_a_template_makes_of_its_own_strings_is_code(work):
    expected = {
        "{{ ['n', 'm'] | join(' + ') }}": 5,
        "{{ ['N', 'M'] | map('lower') | join(' * ') }}": 6,
        "{{ 'n + ' ~ 4 }}": 6,
        "{{ 'n + ' + 'm' }}": 5,
        "{{ 'n * %d' % 4 }}": 8,
        "{{ '{} - m'.format('n') }}": -1,
        "{{ 'n,m'.split(',')[1] }}": 3,
        "{{ (field | safe) ~ ' > 1' }}": True,
        "{{ same('n') ~ ' < 1' }}": False,
        "{% filter lower %}N{% endfilter %}": 2,
    }
    assert computed(work, "sql", list(expected), field="n") == expected


@pytest.mark.parametrize("language", ["sql", "python"])
@pytest.mark.parametrize("value", ["n", HOSTILE], ids=["a field's name", "marks"])
def test_no_filter_or_operator_makes_code_of_a_variable(work, language, value):
    expressions = [
        "{{ v | tojson }}",
        "{{ '' | safe ~ v }}",
        "{{ '' + v }}",
        "{{ [v, '' | safe] | join }}",
        "{{ '{}'.format(v) }}",
        "{{ '%s' % v }}",
        "{{ '%s' | format(v) }}",
        "{{ same('@') | replace('@', v) }}",
        "{{ '{}'.format(same(v) + v[:0]) }}",
        "{% filter replace('@', v) %}@{% endfilter %}",
        "{% set held %}{{ v }}{% endset %}{{ held }}",
    ]
    got = computed(work, language, [*expressions, "{{ name | escape }}"], v=value, name="n")
    assert got == dict.fromkeys(expressions, value) | {"{{ name | escape }}": "n"}


def test_tojson_gives_a_variables_structure(work):
    work.write(
        "pipeline.yaml",
        """\
        pipeline:
          type: chain
          source: {type: Create, config: {elements: {{ rows | tojson }} }}
          sink: {type: WriteToJson, config: {path: "-"}}
        """,
    )
    rows = [{"n": None, "s": "1", 'it\'s "é"': True}, {"n": 1, "s": HOSTILE, 'it\'s "é"': False}]
    assert printed(work, "--jinja_variables", json.dumps({"rows": rows})) == rows


def test_plain_variables_from_json_keep_their_types(work):
    work.write(
        "pipeline.yaml",
        """\
        pipeline:
          type: chain
          source: {type: Create, config: {elements: [{n: {{ n }}, s: {{ s }} }]}}
          sink: {type: WriteToJson, config: {path: "-"}}
        """,
    )
    flag = '--jinja_variables={"n": 1, "s": "1", "spare": 0}'
    assert printed(work, flag) == [{"n": 1, "s": "1"}]
    assert "not use the variable `spare`" in work.call("check", "pipeline.yaml", flag).stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{{ least | int }}", "pipeline.yaml:2: no value was given for `least`"),
        ("{% filter upper %}{{ datetime.date.min }}{% endfilter %}", "`upper` cannot reach"),
        ("{% if %}", "pipeline.yaml:2: "),
        ("{% include 'absent.yaml' %}", "pipeline.yaml:2: there is no file `absent.yaml`"),
        ("{% for n in range(99999) %}{{ 10 ** 200 }}{% endfor %}", "1 MiB"),
        ("{% if true %}pipelin: []{% endif %}", "pipeline.yaml (rendered):2: "),
    ],
)
def test_a_wrong_template_is_refused(work, text, words):
    work.write("pipeline.yaml", f"# A comment\n{text}\n")
    assert words in work.refusal()


PROVIDERS = """\
- type: yaml
  transforms:
    Range:
      config_schema: {properties: {end: {type: integer}}, required: [end]}
      requires_inputs: false
      body: |
        type: Create
        config:
          elements:
            {% for number in range(end) %}
            - {{ number }}
            {% endfor %}
    Tag:
      config_schema: {properties: {of: {type: string}, tag: {type: string}}}
      body:
        type: chain
        transforms:
          - type: MapToFields
            config: {fields: {tagged: "{{ of }} || '{{ tag }}'"}}
    Loop:
      body: {type: chain, transforms: [{type: Loop}]}
"""


def provide(work, *steps):
    work.write("shared/providers.yaml", PROVIDERS)
    work.write(
        "pipeline.yaml",
        f"""\
        pipeline:
          type: chain
          transforms: [{", ".join(steps)}]
          sink: {{type: WriteToJson, config: {{path: "-"}}}}
        providers: [include: shared/providers.yaml]
        """,
    )


def test_a_providers_options_are_code_unless_they_come_from_a_variable(work):
    provide(
        work,
        "{type: Range, config: {end: {{ end }} }}",
        "{type: Tag, config: {of: element, tag: {{ tag }} }}",
    )
    rows = printed(work, "--var", "end=2", "--var", f"tag={HOSTILE}")
    assert rows == [{"tagged": f"0{HOSTILE}"}, {"tagged": f"1{HOSTILE}"}]


def test_an_edit_to_a_provider_makes_a_new_run(work):
    provide(work, "{type: Range, config: {end: 1}}")
    work.run()
    work.write("shared/providers.yaml", PROVIDERS.replace("range(end)", "range(end + 1)"))
    assert work.run()["read_this_run"] == 2


@pytest.mark.parametrize(
    ("use", "words"),
    [
        ("{type: Range}", "Range needs `end`"),
        ("{type: Range, config: {ends: 1}}", "Did you mean `end`?"),
        ("{type: Range, config: {end: many}}", "must be a whole number"),
        ("{type: Tag}", "Add `of` to the step's `config`"),
        ("{type: Loop}", "is defined by itself"),
    ],
)
def test_a_wrong_use_of_a_provider_is_refused(work, use, words):
    provide(work, use)
    assert words in work.refusal()
