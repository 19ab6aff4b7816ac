#include "cli/project_change.h"

#include "base/atomic.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/way_back.h"
#include "emit/unidiff.h"

static bool check_files(struct machine *machine, struct file_edit_list edits, struct error *error)
{
	struct stat status;

	for_each (struct file_edit, edit, edits) {
		edit->path = fs_absolute(machine, edit->path);
		if (str_matches(edit->path, "/dev/*|/proc/*") ||
		    !fs_stat(machine, edit->path, &status) || !S_ISREG(status.st_mode))
			return fail(error, "the list is not in a file");
	}
	return true;
}

struct project_change project_change_for(const struct repair *repair)
{
	struct project_change change = { .repair = repair };
	struct error error;

	if (!repair || !repair->steps.count)
		return change;

	const struct package_listing *asked = outlook_whole(repair->outlook);
	const char *manifest = fs_absolute(asked->machine, asked->file);

	if (!edits_for(asked, &repair->revision, &change.edits, &error) ||
	    !check_files(asked->machine, change.edits, &error))
		return (struct project_change){
			repair,
			.remarks = STRLIST(str_fmt("Make this change by hand: %s.", error.message))
		};
	change.lock = repair->outlook->locked
	                      ? fs_absolute(asked->machine, repair->outlook->locked->file)
	                      : manifest_lock_of(asked->machine, manifest);
	if (change.lock)
		change.renewal = manifest_renewal(change.lock, manifest);
	if (change.lock && !change.renewal.count)
		list_add(&change.remarks, str_fmt("Then renew %s with the tool that made it.",
		                                  path_name(change.lock)));
	return change;
}

static enum encoding encoding_of(const struct file_edit *edit)
{
	struct atomic_file file;

	return atomic_read(&file, edit->path, NULL)
	               ? text_encoding(strbuf_text(&file.old), file.old.length)
	               : ENCODING_UTF8;
}

/* pip reads UTF-8 as well as the UTF-16 that PowerShell writes. */
static const char *mark_for(enum encoding encoding)
{
	return encoding == ENCODING_UTF8_BOM ? UTF8_BOM : "";
}

static const char *diff_of(const struct file_edit *edit)
{
	const char *mark = mark_for(encoding_of(edit));
	const char *name = str_replace(text_printable(path_name(edit->path)), "\n", "?");
	struct strlist lines =
		strlist_fields(unified_diff(str_fmt("%s%s", mark, edit->old),
	                                    str_fmt("%s%s", mark, edit->new), name, name),
	                       "\n");

	/* patch needs the carriage returns of a file that has them. */
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.items[i];
		bool has_return = str_ends(line, "\r");

		lines.items[i] =
			str_fmt("%s%s", text_printable(str_ndup(line, strlen(line) - has_return)),
		                has_return ? "\r" : "");
	}
	return strlist_join(lines, "\n");
}

/* Every line of a diff starts with a sign or a space, so none can end the document early. */
const char *project_change_script(const struct project_change *change, bool goes_on)
{
	struct strbuf script = { 0 };

	for (size_t i = 0; i < change->edits.count; i++) {
		const struct file_edit *edit = change->edits.items[i];
		bool is_last = i + 1 == change->edits.count && !change->renewal.count && !goes_on;

		strbuf_addf(&script, "patch%s %s <<'END'%s\n%sEND\n",
		            strchr(edit->old, '\r') ? " --binary" : "",
		            shell_printable(shell_quote(follow_links(edit->path))),
		            is_last ? "" : " &&", diff_of(edit));
	}
	if (change->renewal.count)
		strbuf_addf(&script, "%s%s\n", shell_printable(shell_join(change->renewal)),
		            goes_on ? " &&" : "");
	return strbuf_text(&script);
}

json_t *project_change_json(const struct project_change *change)
{
	json_t *edits = json_array();

	for_each (struct file_edit, edit, change->edits)
		json_array_append_new(edits, json_pack("{so so}", "path", json_text(edit->path),
		                                       "diff", json_text(diff_of(edit))));
	return edits;
}

/* The search may have taken minutes, in which somebody may have edited the file. */
static bool write_edit(const struct file_edit *edit, struct error *error)
{
	struct atomic_file file;
	struct strbuf content = { 0 };

	if (!atomic_read(&file, edit->path, error))
		return false;

	const char *bytes = strbuf_text(&file.old);

	if (!str_eq(text_decode(bytes, file.old.length, edit->path, NULL), edit->old))
		return fail(error, "%s has changed since cudacfg read it", edit->path);
	strbuf_addf(&content, "%s%s", mark_for(text_encoding(bytes, file.old.length)), edit->new);
	return atomic_replace(edit->path, &content, error);
}

/* Poetry and PDM would otherwise make an environment, only to lock. */
static bool renew_lock(const struct project_change *change, const char *program,
                       struct error *error)
{
	struct child child = { STRLIST(program),
		               .settings = STRLIST("POETRY_VIRTUALENVS_CREATE=false",
		                                   "PDM_USE_VENV=0") };

	if (!change->renewal.count)
		return true;
	say(stderr, "\n+ %s\n", shell_printable(shell_join(change->renewal)));
	strlist_add_all(&child.argv, strlist_after(change->renewal, 1));

	struct child_result result = child_run_attached(&child);

	return child_succeeded(&result) ||
	       fail(error, "%s %s", change->renewal.items[0], child_end_text(&result));
}

static struct strlist changed_files(const struct project_change *change)
{
	struct strlist paths = { 0 };

	for_each (struct file_edit, edit, change->edits)
		list_add(&paths, edit->path);
	strlist_add(&paths, change->renewal.count ? change->lock : NULL);
	return paths;
}

/* With the manifest among the files, --undo finds the snapshot by that name too. */
static bool save_files(const struct project_change *change, struct undo *undo, struct error *error)
{
	struct machine *machine = change->repair->outlook->resolver->machine;
	struct strlist paths = STRLIST(fs_real(machine, undo->subject));

	for_each (const char, path, changed_files(change))
		list_add(&paths, str_or(fs_real(machine, path), path));
	return way_back_save(undo, census_of_files(paths, error), false, error);
}

static bool is_uninterrupted(struct error *error)
{
	return !interrupt_pending() || fail(error, "the change was interrupted");
}

static bool make_change(const struct project_change *change, const char *program,
                        struct error *error)
{
	for_each (struct file_edit, edit, change->edits)
		if (!write_edit(edit, error))
			return false;
	return is_uninterrupted(error) && renew_lock(change, program, error) &&
	       is_uninterrupted(error);
}

static bool find_tool(const struct project_change *change, const struct options *options,
                      const char **program, struct error *error)
{
	const char *tool = strlist_first(change->renewal);

	if (!tool)
		return true;
	if (options->offline.count)
		return fail(error, "renewing %s needs the network, and --offline was given",
		            path_name(change->lock));
	return (*program = resolver_program(change->repair->outlook->resolver, STRLIST(tool))) ||
	       fail(error, "cannot renew %s: %s was not found; install it, or put it on PATH",
	            path_name(change->lock), tool);
}

bool project_change_apply(const struct project_change *change, const struct options *options,
                          project_check *check, void *context, struct applied *applied,
                          struct error *error)
{
	const struct package_listing *asked = outlook_whole(change->repair->outlook);
	struct undo *undo =
		undo_of_project(asked->machine, fs_absolute(asked->machine, asked->file));
	const char *program = NULL;
	bool agrees = false;

	if (!find_tool(change, options, &program, error) ||
	    !ask(str_fmt("Change %s?", path_dir(change->edits.items[0]->path)), options->yes.count,
	         &agrees, error))
		return false;
	if (!agrees)
		return true;
	if (!way_back_enter(undo, error))
		return false;
	applied->was_started = save_files(change, undo, error);
	if (applied->was_started && make_change(change, program, error) && check(context, error) &&
	    is_uninterrupted(error))
		applied->restore = way_back_keep(undo);
	else if (applied->was_started)
		way_back_take(undo, error->message);
	way_back_leave(undo);
	applied->has_failed = !applied->restore;
	for_each (const char, path,
	          applied->restore ? changed_files(change) : (struct strlist){ 0 })
		list_add(&applied->steps, step_write_file(path, NULL));
	return applied->was_started;
}

const char *project_change_offer(const struct project_change *change, const struct options *options)
{
	return change->edits.count ? str_fmt("to make this edit, run `%s --apply`",
	                                     options_as_command(options, "fix"))
	                           : NULL;
}
