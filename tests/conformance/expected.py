"""Every test of Beam's that does not simply give Beam's rows here, and what happens instead."""

from typing import NamedTuple

SUITES = (
    *("main_test.py", "programming_guide_test.py", "yaml_combine_test.py", "yaml_io_test.py"),
    *("yaml_join_test.py", "yaml_mapping_test.py", "yaml_provider_unit_test.py"),
    *("yaml_testing_test.py", "yaml_transform_test.py", "yaml_udf_test.py"),
    *("docs/yaml.md", "docs/yaml-combine.md", "docs/yaml-errors.md", "docs/yaml-inline-python.md"),
    *("docs/yaml-join.md", "docs/yaml-providers.md", "docs/yaml-schema.md"),
    *("docs/yaml-testing.md", "docs/yaml-udf.md"),
)
NOT_RUN = (
    # Machine learning, and enrichment from cloud services.
    *("yaml_ml_test.py", "yaml_specifiable_test.py", "yaml_enrichment_test.py"),
    # The inside of Beam's own code.
    *("integration_tests_test.py", "json_utils_test.py", "yaml_transform_scope_test.py"),
    *("yaml_transform_unit_test.py", "yaml_utils_test.py"),
    # It only reads the pages above.
    "readme_test.py",
)

SAME_ROWS = "The same rows"
FAILS_TOO = "Beam expects a failure, and Millrace fails too"


class Case(NamedTuple):
    suite: str
    #: Without `test_`. An example is named after its line.
    tests: str
    #: A pattern for what went wrong.
    words: str


def lacks(what):
    return rf"lacks Beam's `?{what}"


def fails(words):
    return rf"^fails too: .*{words}"


TRANSFORM, MAPPING, IO = "yaml_transform_test.py", "yaml_mapping_test.py", "yaml_io_test.py"
GUIDE, TESTING = "programming_guide_test.py", "yaml_testing_test.py"
NO_EVENT_TIME = "windows need an event time"
BEAM_NEEDS_JAVA = "it runs here, but Beam needs Java"
SDK = "it uses Beam's Python SDK"

#: By the words with which docs/beam.md begins each one's row.
OUTCOMES = {
    FAILS_TOO: [
        Case("main_test.py", "external_test_specs", fails('missing +{"element":"x"}')),
        Case("yaml_combine_test.py", "unknown_combine_fn_raises_type_error", fails("no function")),
        Case(IO, "read_json_without_error_handling", fails("1 malformed")),
        Case(IO, "read_with_empty_publish_time_field", fails("names no field")),
        Case(MAPPING, "extract_windowing_info_duplicate_field", fails("two fields named")),
        Case(MAPPING, "partition_bad_static_type", fails("must give the name of an output")),
        Case(MAPPING, "partition_bad_runtime_type", fails("3 dead letters")),
        Case(MAPPING, "partition_without_unknown", fails("1 dead letter")),
        Case(MAPPING, "validate_explicit_types", fails("2 dead letters")),
        Case(TESTING, "expected_inputs_fails_correctly", fails("unexpected.*9")),
        Case(TESTING, "expected_outputs_fails_correctly", fails("unexpected.*9")),
        Case(TESTING, "unmocked_inputs", fails("would read the real `MyRead`")),
        Case(TRANSFORM, "circular_reference_validation", fails("form a cycle")),
        Case(TRANSFORM, "circular_reference_multi_inputs_validation", fails("form a cycle")),
        Case(TRANSFORM, "explicit_window_into_with_string_config_fails", fails("must be a map")),
        Case(TRANSFORM, "must_consume_error_output", fails("no key `error_handling`")),
        Case(TRANSFORM, "must_handle_error_output", fails("nothing reads `SizeLimiter.errors`")),
        Case(TRANSFORM, "output_schema_fails", fails("`year` is STRING")),
    ],
    "A field has one type": [
        Case(TRANSFORM, "error_handling_log_combined_errors", "cannot merge"),
        Case(TRANSFORM, "flatten_unifies_different_types", "cannot merge"),
        Case(TRANSFORM, "provider_with_error_handling", r"got \[\]"),
        Case(TRANSFORM, "output_schema_with_main_transform_error_handling_success", "no row can"),
        Case("docs/yaml-schema.md", "line_71", "no row can pass"),
        Case("docs/yaml.md", "line_283", "'ratio': None"),
        Case("docs/yaml-errors.md", "line_180", "'ratio': None"),
    ],
    "There is no map type": [
        Case(IO, "read_json read_with_attribute_map", """'(other|attrMap)': '{"""),
        Case(IO, "write_json write_with_attribute_map", lacks("attributes_map")),
    ],
    "A message that cannot be parsed": [
        Case(IO, "read_json_with_bad_schema read_json_with_error_handling", r"got \[None\]"),
    ],
    "Windows over rows with no event time": [
        Case(GUIDE, "fixed_windows session_windows sliding_windows", NO_EVENT_TIME),
        Case("docs/yaml-combine.md", "line_103 line_118", NO_EVENT_TIME),
    ],
    "`Join` gives a shared key once": [
        Case(
            "yaml_join_test.py",
            "basic_join join_three_inputs join_three_inputs_arbitrary_order "
            "join_with_equalities_shorthand join_with_fields",
            "^AssertionError: got (?:(?!name0).)*where Beam gives.*name0",
        ),
    ],
    "`Join` on two different keys": [
        Case("docs/yaml-join.md", "line_102 line_122", "use two Joins in a row"),
    ],
    "`Explode` of text": [
        Case(MAPPING, "explode", "only a list can be exploded"),
        Case("docs/yaml-udf.md", "line_275 line_459", "only a list can be exploded"),
    ],
    "A pipeline with no steps": [Case(GUIDE, "create_pcollection", "no steps here")],
    "A step's name that is also another step's type": [
        Case(TRANSFORM, "name_is_ambiguous", "Failed not raised"),
    ],
    "`num_shards`": [Case(TRANSFORM, "csv_to_json", lacks("num_shards"))],
    "`window_object`": [Case(MAPPING, "extract_windowing_info", lacks("window_object"))],
    "`dependencies`": [Case("docs/yaml-udf.md", "line_523", "no module `scipy`")],
    "`--create_test` and `--fix_tests`": [
        Case("main_test.py", "create_test fix_suite", lacks("--(create_test|fix_tests)")),
        Case(
            TESTING,
            "create create_test_ambiguous_unnamed_transform create_with_external_providers fixes",
            lacks("--(create_test|fix_tests)"),
        ),
    ],
    "`PyTransform`, and combiners": [
        Case(
            TRANSFORM,
            "empty_inputs_ok_if_explicit empty_inputs_ok_in_source empty_inputs_throws_error",
            lacks("PyTransform"),
        ),
        Case(TRANSFORM, "annotations", "there is no transform"),
        Case(TRANSFORM, "prefers_same_provider prefers_same_provider_class", "no transform `P1`"),
        Case(
            "docs/yaml-inline-python.md",
            "line_31 line_48 line_69 line_101 line_119 line_146",
            lacks("PyTransform"),
        ),
        Case(
            "yaml_combine_test.py",
            "combine_fn_output_types combine_fn_output_types_compat_prior_to_2_79",
            lacks("combiners in Python"),
        ),
    ],
    "Java or JavaScript": [
        Case("docs/yaml-udf.md", "line_144 line_156 line_350 line_361", lacks("java")),
        Case(
            "yaml_udf_test.py",
            "filter_expression_js filter_inline_js filter_inline_js_file "
            "map_to_fields_filter_inline_js map_to_fields_js_callable_styles "
            "map_to_fields_js_non_serializable_types map_to_fields_js_robustness",
            lacks("javascript"),
        ),
        Case(
            IO,
            "read_from_kafka_avro_schema_expansion read_from_kafka_json_schema_expansion",
            "Requires expansion service jars",
        ),
    ],
    "A connector or a format that Millrace lacks": [
        Case(IO, "read_avro write_avro", lacks("format: AVRO")),
        Case(
            IO,
            "dicom_search_coerces_string_limit_offset dicom_search_success "
            "dicom_search_with_error_handling dicom_search_without_error_handling_raises",
            lacks("DicomSearch"),
        ),
        Case(
            IO,
            "match_all_empty_match_disallow_error match_all_invalid_field_error "
            "match_all_multiple_fields_error match_all_none_timestamp match_all_simple "
            "match_all_single_field_default",
            lacks("MatchAll"),
        ),
    ],
    "SQL or `Join` that runs here": [
        Case("docs/yaml.md", "line_195 line_226 line_258 line_331", BEAM_NEEDS_JAVA),
        Case("docs/yaml.md", "line_362 line_411 line_556", BEAM_NEEDS_JAVA),
        Case("docs/yaml-combine.md", "line_158", BEAM_NEEDS_JAVA),
        Case("docs/yaml-join.md", "line_45 line_70 line_87 line_153 line_170", BEAM_NEEDS_JAVA),
        Case("docs/yaml-udf.md", "line_179 line_192 line_385 line_396", BEAM_NEEDS_JAVA),
    ],
    "A test that needs Beam's insides": [
        Case(IO, "read_proto write_proto", SDK),
        Case(
            IO,
            "read_with_attributes_and_publish_time_field read_with_publish_time_field",
            r"Beam gives.*Timestamp\(2018",
        ),
        Case(MAPPING, "append_type_inference", SDK),
        Case(TRANSFORM, "composite_resource_hints resource_hints", SDK),
    ],
    "An example that is not a whole, valid pipeline": [
        Case("docs/yaml.md", "line_530 line_590 line_618 line_644 line_682", "in the GROUP BY"),
        Case("docs/yaml.md", "line_716 line_751 line_819", "^(Constructor|Scanner)Error"),
        Case("docs/yaml-join.md", "line_31", "have different types"),
        Case("docs/yaml-providers.md", "line_102", "no transform `MyCustomTransform`"),
        Case("docs/yaml-providers.md", "line_128 line_185", "^ValueError: dictionary update"),
        Case("docs/yaml-schema.md", "line_122 line_140", "`pipeline` has no key `input`"),
    ],
}
