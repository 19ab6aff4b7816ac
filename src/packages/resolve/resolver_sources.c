/*
 * The part of resolver.h that learns what packages without a wheel depend on. uv would build one to
 * ask it, so templates/sdist.py reads the metadata in its archive instead.
 */
#include "packages/resolve/resolver.h"

#include "base/asset.h"
#include "base/pool.h"
#include "catalog/products.h"

#define NETWORK_VARIABLES "SSL_*|*_PROXY=*|*_proxy=*|PYENV_ROOT=*|HOME=*|PATH=*"

static const char *archive_of(const struct requirement *source)
{
	const char *address = str_or(source->url, source->origin.file);

	if (source_package_named(source->name) || str_has(address, "${"))
		return NULL;
	return str_matches(address, "http*://*.tar.*|http*://*.zip*|http*://*.tgz*") ? address
	                                                                             : NULL;
}

static const json_t *read_archives(struct resolver *resolver, struct strlist addresses)
{
	struct child child = { STRLIST(resolver_python(resolver), "-I", "-c",
		                       asset_text("templates/sdist.py")),
		               .has_only_settings = true, .seconds = SILENT_SECONDS };

	if (!addresses.count || !resolver_python(resolver) ||
	    !(child.dir = resolver_folder(resolver, NULL)))
		return NULL;
	strlist_add_all(&child.argv, addresses);
	for_each (const char, variable, resolver->machine->environment)
		strlist_add(&child.settings,
		            str_matches(variable, NETWORK_VARIABLES) ? variable : NULL);

	struct child_result result = child_run(&child);

	return child_succeeded(&result) ? tree_from_json(result.output) : NULL;
}

/* A dependency on an address is left out, since uv would not follow one either. */
static void add_needs(struct requirement_list *needs, const struct package_listing *asked,
                      struct requirement *source, struct strlist texts)
{
	const struct requirement *direct = listing_entry(asked, source->name);
	struct marker_values values = asked->markers;

	values.extras = direct ? direct->extras : (struct strlist){ 0 };
	for_each (const char, text, texts) {
		struct requirement *need = entry_parse(text);

		if (need && !need->url && !need->build &&
		    (!need->marker || marker_holds(need->marker, &values, NULL) != NEVER))
			list_add(needs, need);
	}
	source->origin.states_depends = true;
}

struct requirement_list resolver_needs_of(struct resolver *resolver,
                                          const struct package_listing *asked,
                                          struct requirement_list sources)
{
	struct requirement_list needs = { 0 };
	struct strlist addresses = { 0 };
	size_t count = 0;

	for_each (struct requirement, source, sources)
		strlist_add(&addresses, archive_of(source));

	const json_t *answers = read_archives(resolver, addresses);

	for_each (struct requirement, source, sources) {
		const struct source_package *facts = source_package_named(source->name);
		const json_t *answer = archive_of(source) ? json_array_get(answers, count++) : NULL;

		if (facts)
			add_needs(&needs, asked, source, STRLIST(facts->needs));
		else if (json_is_array(answer))
			add_needs(&needs, asked, source, tree_texts(answer, ""));
	}
	return needs;
}
