#include "emit/template.h"

#include "base/bounds.h"
#include "base/pool.h"
#include "base/text.h"

enum {
	MAX_NESTING = 8,
	MAX_TAGS_RENDERED = 100000,
};

void scope_set(struct map *scope, const char *name, struct strlist texts)
{
	map_put(scope, name, MAKE(struct value, .texts = texts));
}

void scope_set_records(struct map *scope, const char *name, struct scope_list records)
{
	map_put(scope, name, MAKE(struct value, .records = records));
}

struct context {
	const struct map *scope;
	const struct context *outer;
	int depth;
};

struct renderer {
	const char *template;
	const char *origin;
	const struct syntax *syntax;
	struct strbuf output;
	size_t tags;
	struct error *error;
};

struct tag {
	const char *start, *end; /* with its whole line, if it is a section's tag alone on one */
	char kind;               /* '#', '^', '/', '!' or 0 */
	const char *name;
	const char *filter;
};

static bool fail_at(const struct renderer *renderer, const char *at, const char *problem)
{
	size_t line = 1;

	for (const char *c = renderer->template; c < at; c++)
		line += *c == '\n';
	return fail(renderer->error, "%s:%zu: %s", renderer->origin, line, problem);
}

static bool read_tag(struct renderer *renderer, const char *start, struct tag *tag)
{
	const char *close = strstr(start + 2, "}}");

	*tag = (struct tag){ .start = start, .end = start, .name = "" };
	if (!close)
		return fail_at(renderer, start, "{{ without }}");
	if (++renderer->tags > MAX_TAGS_RENDERED || renderer->output.length > MAX_TEXT_FILE)
		return fail_at(renderer, start, "the output grows past the limit");

	const char *body = str_trim(str_ndup(start + 2, (size_t)(close - start) - 2));

	tag->end = close + 2;
	if (*body && strchr("#^/!", *body))
		tag->kind = *body++;
	tag->name = str_trim(str_until(body, "|"));
	tag->filter = str_has(body, "|") ? str_trim(str_after(body, "|")) : NULL;
	if (tag->kind && (start == renderer->template || start[-1] == '\n') && *tag->end == '\n')
		tag->end++;
	return true;
}

/* "{{{" is a brace and then a tag, as in the shell's ${{{name}}}. */
static const char *next_tag(const char *at)
{
	at = strstr(at, "{{");
	while (at && at[2] == '{')
		at++;
	return at;
}

static bool find_section_end(struct renderer *renderer, const struct tag *open, struct tag *close)
{
	int depth = 1;

	for (const char *at = open->end; (at = next_tag(at)); at = close->end) {
		if (!read_tag(renderer, at, close))
			return false;
		depth += (close->kind == '#' || close->kind == '^') - (close->kind == '/');
		if (!depth)
			return str_eq(close->name, open->name) ||
			       fail_at(renderer, at, str_fmt("expected {{/%s}}", open->name));
	}
	return fail_at(renderer, open->start,
	               str_fmt("{{%c%s}} is never closed", open->kind, open->name));
}

static const struct value *look_up(const struct renderer *renderer, const struct context *context,
                                   const struct tag *tag)
{
	for (; context; context = context->outer)
		if (map_get(context->scope, tag->name))
			return map_get(context->scope, tag->name);
	fail_at(renderer, tag->start, str_fmt("there is no variable '%s'", tag->name));
	return NULL;
}

static bool check_texts(const struct renderer *renderer, struct strlist texts)
{
	for_each (const char, text, texts) {
		const char *bad = strpbrk(text, renderer->syntax->forbidden);

		if (strpbrk(text, "\r\n") || bad)
			return fail(renderer->error,
			            "the %s format cannot hold %s, because of its %s",
			            renderer->syntax->name, text,
			            bad ? str_fmt("'%c'", *bad) : "line break");
	}
	return true;
}

static bool render_value(struct renderer *renderer, const struct tag *tag, struct strlist texts)
{
	const struct syntax *syntax = renderer->syntax;
	struct strlist quoted = { 0 };

	if (!check_texts(renderer, texts))
		return false;
	if (str_eq(tag->filter, "shell"))
		texts = STRLIST(shell_join(texts));
	else if (str_eq(tag->filter, "list"))
		texts = STRLIST(strlist_join(texts, ";"));
	else if (tag->filter && !str_eq(tag->filter, "bare"))
		return fail_at(renderer, tag->start,
		               str_fmt("there is no filter '%s'; there are shell, list and bare",
		                       tag->filter));
	for_each (const char, text, texts)
		list_add(&quoted, str_eq(tag->filter, "bare") ? str_replace(text, "#", "\\#")
		                                              : syntax->quote(text));
	strbuf_add(&renderer->output, strlist_join(quoted, syntax->separator));
	return true;
}

static bool render_span(struct renderer *renderer, const char *at, const char *end,
                        const struct context *context);

static bool render_section(struct renderer *renderer, const struct tag *open, const char *end,
                           const struct value *value, const struct context *outer)
{
	struct scope_list scopes = { 0 };

	if (outer->depth == MAX_NESTING)
		return fail_at(renderer, open->start, "sections are nested too deeply");
	if (open->kind == '^')
		return value->texts.count || value->records.count ||
		       render_span(renderer, open->end, end,
		                   &(struct context){ outer->scope, outer, outer->depth + 1 });
	for_each (struct map, record, value->records)
		list_add(&scopes, record);
	for_each (const char, text, value->texts) {
		list_add(&scopes, NEW(struct map));
		scope_set(scopes.items[scopes.count - 1], ".", STRLIST(text));
	}
	for_each (struct map, scope, scopes)
		if (!render_span(renderer, open->end, end,
		                 &(struct context){ scope, outer, outer->depth + 1 }))
			return false;
	return true;
}

/* Renders one tag, or a whole section. Returns where the text goes on, or NULL. */
static const char *render_tag(struct renderer *renderer, const char *start,
                              const struct context *context)
{
	struct tag tag;
	struct tag close = { 0 };

	if (!read_tag(renderer, start, &tag))
		return NULL;
	if (tag.kind == '!')
		return tag.end;
	if (tag.kind == '/') {
		fail_at(renderer, start, str_fmt("{{/%s}} closes nothing", tag.name));
		return NULL;
	}

	const struct value *value = look_up(renderer, context, &tag);

	if (value && !tag.kind)
		return render_value(renderer, &tag, value->texts) ? tag.end : NULL;
	if (value && find_section_end(renderer, &tag, &close) &&
	    render_section(renderer, &tag, close.start, value, context))
		return close.end;
	return NULL;
}

static bool render_span(struct renderer *renderer, const char *at, const char *end,
                        const struct context *context)
{
	while (at && at < end) {
		const char *tag = next_tag(at);

		tag = tag && tag < end ? tag : end;
		strbuf_add_bytes(&renderer->output, at, (size_t)(tag - at));
		at = tag < end ? render_tag(renderer, tag, context) : end;
	}
	return at;
}

const char *template_render(const char *template, const char *origin, const struct map *scope,
                            const struct syntax *syntax, struct error *error)
{
	const char *text = str_replace(template, "\r\n", "\n");
	struct renderer renderer = {
		.template = text, .origin = origin, .syntax = syntax, .error = error
	};

	return render_span(&renderer, text, text + strlen(text),
	                   &(struct context){ scope, NULL, 0 })
	               ? strbuf_text(&renderer.output)
	               : NULL;
}
