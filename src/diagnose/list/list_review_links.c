/* The part of list_review.h about what a fetched package links, which is not fetched with it. */
#include "diagnose/list/list_review.h"

#include "base/path.h"
#include "scan/binary/identity.h"
#include "scan/python/extension.h"

enum torch_use {
	USES_NO_TORCH, /* or only its stable C interface */
	USES_TORCH,
	USES_OLD_STRINGS,
	USES_CXX11_STRINGS,
};

/* Nearly every extension imports c10's torchCheckFail(), which takes a std::string. */
static enum torch_use torch_use_of(const struct inventory *inventory, const char *path)
{
	enum torch_use use = USES_NO_TORCH;

	for_each (struct elf_import, import, elf_file_imports(library_open(inventory, path))) {
		if (str_starts(import->name, "_ZN3c106detail14torchCheckFail") &&
		    str_ends(import->name, "RKSs"))
			return USES_OLD_STRINGS;
		if (str_starts(import->name, "_ZN3c10") && str_has(import->name, "cxx11"))
			return USES_CXX11_STRINGS;
		use = str_starts(import->name, "_ZN3c10") ? USES_TORCH : use;
	}
	return use;
}

static bool names_its_torch(const struct list_review *review, const struct pending *pending,
                            const struct python *python, const struct extension *extension)
{
	const struct requirement *need = requirement_on(
		package_requirements(review->diagnosis->inventory, python, extension->package),
		"torch");

	return str_matches(pending->entries.items[0]->tag, "*torch*|pt*") ||
	       (need && !need->is_optional && str_matches(need->spec, "*==*|*~=*|*<*"));
}

static void ask_for_match(const struct list_review *review, const struct pending *pending,
                          struct finding *finding, bool is_too_old)
{
	finding->lean = is_too_old ? LEAN_LATER : LEAN_EARLIER;
	finding->steps = STEPS(
		step_advise("in your requirements, ask for a release of %s that is made for %s",
	                    pending->consumer->name, review->torch->label));
}

static void check_torch(struct list_review *review, const struct pending *pending,
                        const struct python *python, const struct extension *extension,
                        struct strlist relied_on)
{
	const struct consumer *torch = review->torch;
	enum torch_use use = USES_NO_TORCH;

	for_each (const char, path, relied_on) {
		enum torch_use own = torch_use_of(review->diagnosis->inventory, path);

		use = own > use ? own : use;
	}
	if (!torch || !use || names_its_torch(review, pending, python, extension))
		return;

	const struct product *product = product_named("torch");
	struct version version = version_first(version_parse(torch->version), 2);

	if (use > USES_TORCH &&
	    version_matches(version,
	                    use == USES_OLD_STRINGS ? product->cxx11_abi : product->old_abi))
		ask_for_match(
			review, pending,
			review_report(
				review, pending->consumer, "wrong-python-package", SEVERITY_ERROR,
				str_fmt("is built for %s PyTorch than %s, with another C++ ABI",
		                        use == USES_OLD_STRINGS ? "an older" : "a newer",
		                        torch->version)),
			use == USES_OLD_STRINGS);
	else
		review_unexamined(
			review, pending->consumer,
			"is compiled against one release of PyTorch, and does not say which");
}

/* A CUDA runtime that the package links, and that neither it nor the list brings; or NULL. */
static const char *foreign_runtime(const struct list_review *review,
                                   const struct extension *extension)
{
	const char *foreign = NULL;

	for_each (const char, path, extension->files) {
		if (is_library_of(path, "libcudart"))
			return NULL;
		for_each (const char, name,
		          library_headers(review->diagnosis->inventory, path)->needed) {
			if (!str_starts(name, "libcudart.so."))
				continue;

			struct version cuda = version_first(library_name_version(name), 1);

			if (!version_differs(cuda, review->torch->cuda, 1) ||
			    listing_entry(review->listing, str_or(wheel_for(name, cuda), "")))
				return NULL;
			foreign = name;
		}
	}
	return foreign;
}

static void check_runtime(struct list_review *review, const struct pending *pending,
                          const struct extension *extension, bool is_needed)
{
	const char *runtime = review->torch ? foreign_runtime(review, extension) : NULL;

	if (runtime)
		ask_for_match(
			review, pending,
			review_report(review, pending->consumer, "component-missing",
		                      is_needed ? SEVERITY_ERROR : SEVERITY_WARNING,
		                      str_fmt("needs %s, but %s brings CUDA %d", runtime,
		                              review->torch->label, review->torch->cuda.part[0])),
			library_name_version(runtime).part[0] < review->torch->cuda.part[0]);
}

/* A package such as bitsandbytes takes the one of its libraries that is for the framework's CUDA.
 */
static void check_library_for_cuda(struct list_review *review, const struct pending *pending,
                                   const struct extension *extension)
{
	struct machine *machine = review->diagnosis->inventory->machine;
	struct extension beside_torch = *extension;
	bool has_older = false;

	beside_torch.leader = MAKE(struct framework, .cuda = review->torch->cuda);
	if (fs_exists(machine, extension_file_for_cuda(machine, &beside_torch)))
		return;
	for_each (const char, path, extension->files)
		has_older |=
			cuda_stated_in(path_name(path)).count &&
			version_compare(cuda_stated_in(path_name(path)), review->torch->cuda) < 0;
	ask_for_match(
		review, pending,
		review_report(review, pending->consumer, "wrong-python-package", SEVERITY_ERROR,
	                      str_fmt("has no library for CUDA %s, which %s is built for",
	                              version_label(review->torch->cuda), review->torch->label)),
		has_older);
}

void review_links(struct list_review *review, const struct pending *pending,
                  const struct python *python, const struct extension *extension,
                  struct strlist with_code)
{
	struct strlist relied_on = { 0 };
	bool is_needed = false;

	strlist_add_all(&relied_on, with_code);
	for_each (const char, path, extension->files) {
		bool needs = extension_needs(review->diagnosis->inventory->machine, python,
		                             extension, path);

		is_needed |= needs && python_takes_module(python, path);
		/* A number in a library's name shows it to be one of several, each for another
		 * PyTorch. */
		if (python_takes_module(python, path) &&
		    (needs || !strpbrk(str_until(path_name(path), "."), "0123456789")))
			list_add(&relied_on, path);
	}
	if (extension->facts->per_cuda && review->torch && review->torch->cuda.count > 1)
		check_library_for_cuda(review, pending, extension);
	else
		check_runtime(review, pending, extension, is_needed);
	check_torch(review, pending, python, extension, relied_on);
}
