/* Unit tests of the parts that have no machine behind them. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has its own */

#include "base/asset.h"
#include "base/child.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "catalog/builds.h"
#include "catalog/code.h"
#include "catalog/compilers.h"
#include "catalog/containers.h"
#include "catalog/cudnn.h"
#include "catalog/findings.h"
#include "catalog/frameworks.h"
#include "catalog/gpus.h"
#include "catalog/products.h"
#include "catalog/symbols.h"
#include "emit/template.h"
#include "emit/unidiff.h"
#include "explain/explain.h"
#include "explain/keys.h"
#include "remedy/fold.h"
#include "report/reports.h"
#include "scan/binary/identity.h"
#include "theano/rc.h"
#include "theano/tables.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

TEST(a_shortened_list_ends_after_the_next_item)
{
	struct strlist list = strlist_split("a b c d e f", " ");

	list_truncate(&list, 1);
	list_add(&list, "x");
	assert_int_equal(list.count, 2);
	assert_false(strlist_has(list, "c"));
}

TEST(version_specs_follow_conda)
{
	static const struct {
		const char *spec, *matching, *others;
	} cases[] = {
		{ "12", "12 12.0 12.9.1", "1.2 120 11.8" },
		{ "12.1", "12.1 12.1.5", "12.10 12" },
		{ "12.*", "12.0 12.9", "13.0" },
		{ " >= 11.2 , <13", "11.2 11.10 12.9.9", "11.1.9 13.0" },
		{ "==9.1", "9.1 9.1.0", "9.1.1" },
		{ "!=12.*", "11.8 13", "12.4" },
		{ "~=9.1", "9.1 9.19.0", "9.0.9 10.0" },
		{ "8|>=9.1,<9.3", "8.9.7 9.2", "9.0 9.3" },
		{ "*", "1 13.0", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for_each (const char, text, strlist_split(cases[i].matching, " "))
			assert_true(version_matches(version_parse(text), cases[i].spec));
		for_each (const char, text, strlist_split(cases[i].others, " "))
			assert_false(version_matches(version_parse(text), cases[i].spec));
	}
	for_each (const char, spec,
	          STRLIST("", "12.", ">=", "12,", "v12", "12 13", "1.2.3.4.5", ">*", "99999999999"))
		assert_false(version_spec_check(spec, NULL));
}

TEST(packed_versions_change_their_scale_with_cudnn_9)
{
	assert_string_equal(version_text(version_from_library(8907)), "8.9.7");
	assert_string_equal(version_text(version_from_library(91002)), "9.10.2");
	assert_string_equal(version_text(version_from_cuda(12090)), "12.9");
	assert_null(version_text(version_from_cuda(-1)));
}

TEST(an_attached_child_that_cannot_start_differs_from_one_that_fails)
{
	struct child absent = { .argv = STRLIST("/nonexistent/pip") };
	struct child failing = { .argv = STRLIST("/bin/sh", "-c", "exit $HOME"),
		                 .settings = STRLIST("HOME=127") };
	struct child_result result = child_run_attached(&absent);

	assert_int_equal(result.end, CHILD_NOT_STARTED);
	assert_int_equal(result.code, ENOENT);
	result = child_run_attached(&failing);
	assert_int_equal(result.end, CHILD_EXITED);
	assert_int_equal(result.code, 127);
}

TEST(paths_are_handled_as_text)
{
	assert_string_equal(path_tidy("//a/./b//../c/."), "/a/b/../c");
	assert_string_equal(path_tidy("/"), "/");
	assert_string_equal(path_without_tail("/usr/lib64", "lib64"), "/usr");
	assert_null(path_without_tail("/usr/xlib64", "lib64"));
	assert_true(path_within("/usr/local/cuda/lib", "/usr/local/cuda"));
	assert_false(path_within("/usr/local/cuda-12", "/usr/local/cuda"));
}

TEST(quoting_survives_splitting)
{
	struct strlist words =
		STRLIST("plain", "", "a b", "-I/it's", "-x y", "\"$(x)\"\\", "\n", "é");
	struct strlist again = shell_split(shell_join(words));

	assert_int_equal(again.count, words.count);
	for (size_t i = 0; i < words.count; i++)
		assert_string_equal(again.items[i], words.items[i]);
}

TEST(text_is_decoded_and_cleaned)
{
	assert_string_equal(text_decode("\xff\xfe"
	                                "a\0\xe9\0\x3d\xd8\x00\xde",
	                                10, "f", NULL),
	                    "aé\xf0\x9f\x98\x80");
	assert_string_equal(text_printable("\033[1m\xc2\x9b\xc0\xaf\xed\xa0\x80é\n"),
	                    "?[1m???????é\n");
}

TEST(headers_give_their_macros_and_limits)
{
	assert_int_equal(header_macro("#define AB 1\n  #  define\tA  (7)\r\n", "A"), 7);
	assert_int_equal(header_macro("#define A B\n", "A"), -1);

	struct compiler_limits limits =
		host_config_limits("#if X && (__clang_major__ > 99)\n#if __GNUC__ > 14\n#if "
	                           "(__clang_major__ >= 20) || y\n");

	assert_int_equal(limits.gcc, 14);
	assert_int_equal(limits.clang, 19);
}

TEST(the_two_pythons_read_an_rc_differently)
{
	const char *text = "[a]\nk = v ; c\n[b]\n  x = 1\n  y = 2\n";

	assert_string_equal(rc_get(rc_parse(text, "f", false), "a.k"), "v ; c");
	assert_string_equal(rc_get(rc_parse(text, "f", true), "a.k"), "v");
	assert_string_equal(rc_get(rc_parse(text, "f", false), "b.y"), "2");
	assert_int_equal(rc_parse(text, "f", true)->lines.items[3]->kind, RC_BAD);
}

TEST(the_crosscheck_notices_a_change_to_the_users_key)
{
	const char *before = "[a]\nours = 1\ntheirs = 2\n";
	struct rc *rc = rc_parse(before, "f", false);

	rc_set(rc, "a.ours", "3");
	assert_true(rc_crosscheck(before, rc, STRLIST("a.ours"), NULL));
	rc_set(rc, "a.theirs", "4");
	assert_false(rc_crosscheck(before, rc, STRLIST("a.ours"), NULL));
}

TEST(templates_quote_and_refuse)
{
	const struct syntax syntax = { "test", shell_quote, ",", "%" };
	struct map scope = { 0 };
	struct error error;

	scope_set(&scope, "list", STRLIST("a", "b c"));
	scope_set(&scope, "bad", STRLIST("100%"));
	assert_string_equal(
		template_render("{{list}} ${{{list|list}}}\n{{#list}}\n<{{.}}>\n{{/list}}\n", "t",
	                        &scope, &syntax, NULL),
		"a,'b c' ${'a;b c'}\n<a>\n<'b c'>\n");
	for_each (const char, template,
	          STRLIST("{{bad}}", "{{#list}}", "{{/list}}", "{{list", "{{list|x}}",
	                  "{{#list}}{{/bad}}"))
		assert_null(template_render(template, "t", &scope, &syntax, &error));
}

TEST(diffs_have_hunks_with_context)
{
	assert_string_equal(unified_diff("1\n2\n3\n4\n5\n6\n7\n8\n9",
	                                 "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n", "a", "b"),
	                    "--- a\n+++ b\n@@ -1,3 +1,4 @@\n+0\n 1\n 2\n 3\n@@ -6,4 +7,4 @@\n 6\n "
	                    "7\n 8\n-9\n\\ No newline at end of file\n+9\n");
}

TEST(node_names_fold_into_ranges)
{
	assert_string_equal(fold_names(STRLIST("gpu08", "gpu09", "gpu10", "gpu12", "login", "n1")),
	                    "gpu[08-10,12],login,n1");
}

/* Of two rows for one text either may win, as long as they agree on the cause. */
static bool is_explained_by(const struct signature *row, const char *text, bool is_key)
{
	struct clue_list clues = explain_text(text, strlen(text)).clues;
	const struct clue *clue = clues.count ? clues.items[0] : NULL;

	if (clue && !strchr(clue->message, '{') &&
	    (clue->signature == row || !*row->says ||
	     (is_key && str_eq(clue->causes.items[0]->id, row->causes.items[0]))))
		return true;
	print_error("not explained by its own signature: %s\n", text);
	return false;
}

static bool is_plain(const struct signature *row)
{
	return row->keys.count && row->causes.count && !row->match && !row->near && !row->when;
}

/* As people retype a message, and as a program's next release may print it. */
static bool survives_retyping(const char *sample)
{
	static const char *const changes[][2] = {
		{ "(?<=[a-z]): ", " : " },
		{ " +: ", ": " },
		{ "(?<=[a-z]{2}): (?=[a-z]{2})", ":" },
		{ " ", "  " },
		{ "['`]", "\"" },
		{ "(?<=[a-z]), (?=[a-z])", " " },
	};
	const char *id = explain_text(sample, strlen(sample)).clues.items[0]->causes.items[0]->id;

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		const char *text = pattern_replace(changes[i][0], sample, changes[i][1]);
		struct clue_list clues = explain_text(text, strlen(text)).clues;

		if (!clues.count || !str_eq(clues.items[0]->causes.items[0]->id, id)) {
			print_error("another cause after a small change: %s\n", text);
			return false;
		}
	}
	return true;
}

TEST(every_situation_applies_to_its_sample)
{
	bool all_apply = true;

	for_each (const struct situation, row, situations()) {
		struct clue_list clues = explain_text(row->sample, strlen(row->sample)).clues;
		const struct cause *cause = clues.count ? clues.items[0]->causes.items[0] : NULL;

		if (!cause ||
		    (row->fix ? cause->situation != row : !str_eq(cause->id, row->cause))) {
			print_error("the situation does not apply: %s\n", row->sample);
			all_apply = false;
		}
	}
	assert_true(all_apply);
}

TEST(every_signature_explains_its_samples)
{
	bool are_explained = true;

	for_each (const struct signature, row, signatures()) {
		for_each (const char, sample, row->samples)
			are_explained &=
				is_explained_by(row, sample, false) && survives_retyping(sample);
		for_each (const char, key, row->keys) {
			assert_true(strlen(key + strcspn(key, ALPHANUMERICS "/")) >=
			            KEY_LEAST_LENGTH);
			are_explained &= !is_plain(row) || is_explained_by(row, key, true);
		}
		assert_true(row->samples.count || !row->causes.count || is_plain(row));
		for_each (const char, source, STRLIST(row->match, row->unless, row->near))
			pattern_of(signature_expand(source));
		for_each (const char, id, row->causes)
			assert_non_null(finding_kind_of(id));
		for_each (const char, check, strlist_split(row->check, " "))
			assert_true(explain_has_check(check));
	}
	assert_true(are_explained);
}

static struct data_file *const data_files[] = {
	&builds_file,     &containers_file, &compilers_file,  &components_file, &cuda_file,
	&cudnn_file,      &findings_file,   &frameworks_file, &gpus_file,       &products_file,
	&signatures_file, &situations_file, &symbols_file,    &theano_file,
};

static void check_tool_need(const struct tool_need *need)
{
	assert_non_null(cuda_tool_named(need->tool));
	assert_true(!need->not_older_than || cuda_tool_named(need->not_older_than));
	assert_true(str_matches(str_or(need->makes, "cubin"), "cubin|ptx"));
	for_each (const char, severity, STRLIST(need->if_missing, need->if_unfit))
		assert_true(str_matches(severity, "warning|error"));
	for_each (const char, place, places_in_full(need->places))
		assert_true(str_matches(
			place + (place[0] == '|'),
			"/*|$*|site/*|prefix/*|conda/*|cudart/|PATH|loader|pathfinder"));
}

TEST(the_table_of_compilers_names_only_what_exists)
{
	for_each (const struct tool_user, user, tool_users()) {
		assert_true(user->loses && (user->module || user->part_of));
		for_each (const struct tool_need, need, user->needs)
			check_tool_need(need);
	}
}

TEST(every_data_file_has_its_columns)
{
	size_t count = 0;

	for (const struct asset *asset = assets; asset->name; asset++)
		count += str_matches(asset->name, "data/*.cfg") &&
		         !str_has(asset->name, "/signatures/");
	assert_int_equal(count, ARRAY_SIZE(data_files));
	for (size_t i = 0; i < ARRAY_SIZE(data_files); i++)
		assert_non_null(data_load(data_files[i]));
}

/* Misspells each key in turn, wherever it appears, in the tables at every depth. */
static size_t refusals(const struct data_file *file, const struct column *columns)
{
	const char *text = asset_text(file->name);
	size_t count = 0;

	for (const struct column *column = columns; column->key; column++) {
		const char *key = str_fmt("%s = ", column->key);
		struct error error;

		/* Rows that are written as lines have no keys. */
		if (!str_has(text, key))
			continue;
		assert_null(data_parse(file, str_replace(text, key, str_fmt("%sz = ", column->key)),
		                       &error));
		assert_true(str_has(error.message, "is not a key"));
		count += 1 + (column->columns ? refusals(file, column->columns) : 0);
	}
	return count;
}

TEST(a_misspelt_key_in_any_table_is_refused)
{
	for (size_t i = 0; i < ARRAY_SIZE(data_files); i++)
		assert_true(refusals(data_files[i], data_files[i]->columns) > 2);
}

TEST(a_value_of_the_wrong_kind_is_refused)
{
	assert_non_null(data_parse(&cuda_file, "arches = ({ sm = 90; cuda = \">=12\"; });", NULL));
	for_each (const char, text,
	          STRLIST("arches = ({ sm = \"90\"; });", "arches = ({ cuda = \"=>12\"; });",
	                  "arches = (90);", "arches = ({ sm = 90; };", "zstd_from = \"12", "}",
	                  "arches = [\"ninety\"];", "oldest_drivers = [\"12 525 more\"];",
	                  "toolkits = ({ cuda = \"twelve\"; });"))
		assert_null(data_parse(&cuda_file, text, NULL));
}

/* "90a" is a cubin, "ptx90" PTX of ISA 8.8, and "zstd90" a compressed cubin. */
static struct code code_named(const char *name)
{
	struct arch_list arches = { 0 };

	assert_true(arch_parse(&arches, strpbrk(name, "0123456789"), NULL));
	return (struct code){ str_starts(name, "ptx") ? CODE_PTX : CODE_CUBIN, *arches.items[0],
		              version_parse("8.8"), str_starts(name, "zstd") };
}

static void code_runs_where_nvidia_says(void **state)
{
	static const struct {
		const char *code;
		int sm;
		enum code_fit fit;
		const char *driver;
	} cases[] = {
		{ "86", 89, FIT_NATIVE, NULL },       { "86", 80, FIT_NONE, NULL },
		{ "100", 120, FIT_NONE, NULL },       { "90a", 90, FIT_NATIVE, NULL },
		{ "100a", 103, FIT_NONE, NULL },      { "ptx90a", 100, FIT_NONE, NULL },
		{ "100f", 107, FIT_NATIVE, NULL },    { "103f", 100, FIT_NONE, NULL },
		{ "ptx120f", 121, FIT_PTX, NULL },    { "ptx100f", 120, FIT_NONE, NULL },
		{ "100f", 101, FIT_NONE, NULL },      { "101", 110, FIT_NATIVE, NULL },
		{ "101", 103, FIT_NONE, NULL },       { "87", 89, FIT_NONE, NULL },
		{ "86", 87, FIT_NONE, "12.6" },       { "86", 87, FIT_NATIVE, "13.2" },
		{ "ptx80", 87, FIT_PTX, NULL },       { "ptx80", 75, FIT_NONE, NULL },
		{ "ptx80", 120, FIT_PTX, "12.9" },    { "ptx80", 120, FIT_NEWER_DRIVER, "12.8" },
		{ "80", 86, FIT_NATIVE, "12.0" },     { "zstd80", 80, FIT_NEWER_DRIVER, "12.3" },
		{ "zstd80", 80, FIT_NATIVE, "12.4" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct code code = code_named(cases[i].code);
		struct code_target target = { .sm = cases[i].sm,
			                      .driver = version_parse(cases[i].driver) };

		assert_int_equal(code_fit(&code, &target), cases[i].fit);
	}
}

static const struct finding_subject app = { "app", NULL };

static struct finding *add_fault(struct finding_list *findings, const char *id,
                                 enum severity severity, const struct finding_subject *subject)
{
	struct finding *finding = finding_add(findings, id, severity, "%s", id);

	finding->subject = subject;
	finding->fault = (struct fault){ FAULT_IN_PATH, "/one/folder" };
	return finding;
}

TEST(an_error_folded_into_a_warning_stays_an_error)
{
	struct finding_list findings = { 0 };

	add_fault(&findings, "lib-shadowed", SEVERITY_WARNING, &app);
	add_fault(&findings, "cudnn-sublib-mix", SEVERITY_ERROR, &app);
	findings = findings_settle(findings);
	assert_int_equal(findings.count, 1);
	assert_string_equal(findings.items[0]->id, "lib-shadowed");
	assert_int_equal(findings.items[0]->severity, SEVERITY_ERROR);
}

TEST(a_folded_finding_concerns_the_gpus_of_all_its_parts)
{
	struct finding_list findings = { 0 };

	for (int i = 0; i < 2; i++) {
		struct finding *finding =
			add_fault(&findings, "gpu-arch-unsupported", SEVERITY_ERROR, &app);

		list_add(&finding->gpus, NEW(struct gpu));
	}
	findings = findings_settle(findings);
	assert_int_equal(findings.items[0]->gpus.count, 2);

	/* A finding that names no GPU concerns all of them. */
	add_fault(&findings, "driver-too-old", SEVERITY_ERROR, &app);
	assert_int_equal(findings_settle(findings).items[0]->gpus.count, 0);
}

TEST(a_fix_installs_one_major_of_a_package_in_each_environment)
{
	static const struct {
		const char *subject, *environment, *package;
		enum step_kind kind;
	} cases[] = {
		{ "first", "/env", "nvidia-cudnn-cu12==9.1.0.70", STEP_INSTALL },
		{ "alike", "/env", "nvidia-cudnn-cu12==9.*", STEP_INSTALL },
		{ "rival", "/env", "nvidia-cudnn-cu12==8.*", STEP_MANUAL },
		{ "apart", "/other", "nvidia-cudnn-cu12==8.*", STEP_INSTALL },
	};
	struct finding_list findings = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct installer *pip = NEW(struct installer);

		*pip = (struct installer){ INSTALLER_PIP, "pip",
			                   .environment = cases[i].environment };
		add_fault(&findings, "component-missing", SEVERITY_ERROR,
		          MAKE(struct finding_subject, .label = cases[i].subject))
			->steps =
			STEPS(step_for_packages(STEP_INSTALL, pip, STRLIST(cases[i].package)));
	}
	findings = findings_settle(findings);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(findings.items[i]->steps.items[0]->kind, cases[i].kind);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_shortened_list_ends_after_the_next_item),
		cmocka_unit_test(version_specs_follow_conda),
		cmocka_unit_test(packed_versions_change_their_scale_with_cudnn_9),
		cmocka_unit_test(an_attached_child_that_cannot_start_differs_from_one_that_fails),
		cmocka_unit_test(paths_are_handled_as_text),
		cmocka_unit_test(quoting_survives_splitting),
		cmocka_unit_test(text_is_decoded_and_cleaned),
		cmocka_unit_test(headers_give_their_macros_and_limits),
		cmocka_unit_test(the_two_pythons_read_an_rc_differently),
		cmocka_unit_test(the_crosscheck_notices_a_change_to_the_users_key),
		cmocka_unit_test(templates_quote_and_refuse),
		cmocka_unit_test(diffs_have_hunks_with_context),
		cmocka_unit_test(node_names_fold_into_ranges),
		cmocka_unit_test(every_situation_applies_to_its_sample),
		cmocka_unit_test(every_signature_explains_its_samples),
		cmocka_unit_test(code_runs_where_nvidia_says),
		cmocka_unit_test(a_misspelt_key_in_any_table_is_refused),
		cmocka_unit_test(the_table_of_compilers_names_only_what_exists),
		cmocka_unit_test(every_data_file_has_its_columns),
		cmocka_unit_test(a_value_of_the_wrong_kind_is_refused),
		cmocka_unit_test(an_error_folded_into_a_warning_stays_an_error),
		cmocka_unit_test(a_folded_finding_concerns_the_gpus_of_all_its_parts),
		cmocka_unit_test(a_fix_installs_one_major_of_a_package_in_each_environment),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);

	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	pool_release();
	return failures;
}
