#include "emit/prefix.h"

#include "base/asset.h"
#include "base/path.h"
#include "base/pool.h"
#include "scan/binary/identity.h"
#include "scan/installs/layout.h"

#define LOADER_FOLDER "loader"
#define BARE_FOLDER "unversioned"
#define LIVE_LIB "installed/lib"

struct builder {
	const struct stack *stack;
	struct machine *machine;
	struct folder_entry_list entries;
	struct map names;
};

/* An entry there would be written through the link, into the real install. */
static bool is_below_link(const struct builder *builder, const char *name)
{
	for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
		if (map_get(&builder->names, str_ndup(name, (size_t)(slash - name))))
			return true;
	return false;
}

/* Adds a link to `target`, or a file with `text`. Of two entries of one name, the first stays. */
static void add_entry(struct builder *builder, const char *name, const char *target,
                      const char *text)
{
	if (!strpbrk(name, "\t\n") && !strpbrk(str_or(target, ""), "\t\n") &&
	    !is_below_link(builder, name) && map_first_visit(&builder->names, name))
		list_add(&builder->entries, MAKE(struct folder_entry, name, target, .text = text));
}

/* `folder` is "" for the top. A target that is missing, or is a link to nothing, is left out. */
static void add_link(struct builder *builder, const char *folder, const char *name,
                     const char *target)
{
	if (fs_exists(builder->machine, target))
		add_entry(builder, path_join(folder, name), target, NULL);
}

static bool holds_only_cuda(const struct toolkit *toolkit, const char *dir)
{
	if (str_matches(dir, "*-packages/nvidia/*"))
		return true;
	if (!toolkit ||
	    str_matches(
		    dir,
		    "/usr/local|/usr/local/bin|/usr/local/include|/usr/local/lib*|/usr/lib*|/lib*"))
		return false;
	return !toolkit->install.layout->is_shared ||
	       path_within(dir, path_join(toolkit->install.root, "targets"));
}

/* The folder that the stack's files of that component come from, or NULL if it has none. */
static const char *home_of(const struct stack *stack, enum file_kind kind,
                           const struct component *component)
{
	const struct copy *copy = stack_copy_of(stack, component);
	const char *file = copy ? copy->path : NULL;

	if (copy && kind == FILE_HEADER)
		file = stack->cudnn && copy == stack->cudnn->library ? stack->cudnn->header
		                                                     : copy->header;
	return file ? path_dir(file) : NULL;
}

/* `toolkit` is the one whose folder it is, or NULL. */
static bool belongs(const struct builder *builder, enum file_kind kind,
                    const struct toolkit *toolkit, const char *dir, const char *name)
{
	const struct component *component = component_of_file(kind, name);
	const char *home = component ? home_of(builder->stack, kind, component) : NULL;

	if (home)
		return fs_same(builder->machine, home, dir);
	if ((component && !component->in_toolkit) ||
	    str_matches(name, "__init__.py|__pycache__|stubs|cmake"))
		return false;
	return holds_only_cuda(toolkit, dir) || (toolkit && is_toolkit_file(kind, name));
}

static struct strlist names_in(const struct builder *builder, enum file_kind kind,
                               const struct toolkit *toolkit, const char *dir)
{
	struct strlist names = { 0 };

	for_each (const char, name, fs_list(builder->machine, dir, "")->names)
		if (belongs(builder, kind, toolkit, dir, name))
			list_add(&names, name);
	return names;
}

static void add_headers(struct builder *builder, const struct toolkit *toolkit, struct strlist dirs)
{
	for_each (const char, dir, dirs) {
		/* include/cccl is linked as an entry of its parent folder. */
		if (str_ends(dir, "/cccl"))
			continue;
		for_each (const char, name, names_in(builder, FILE_HEADER, toolkit, dir))
			add_link(builder, "include", name, path_join(dir, name));
	}
}

/* The file of that stem in the stack's major, where a folder may hold several; or NULL. */
static const char *file_of_our_major(const struct builder *builder, const char *dir,
                                     const char *stem)
{
	const struct component *component = component_of(stem);
	const struct copy *copy = component ? stack_copy_of(builder->stack, component) : NULL;
	const char *suffix = copy ? str_after(copy->soname, ".so.") : NULL;
	const char *path = suffix ? str_fmt("%s/%s.so.%s", dir, stem, suffix) : NULL;

	return fs_exists(builder->machine, path) ? path : NULL;
}

/* Every library gets the bare name that -l and find_library look for, and that wheels lack. */
static void add_library(struct builder *builder, const char *dir, const char *name)
{
	const char *stem = str_starts(name, "lib") ? library_stem(name) : NULL;
	const char *ours = stem ? file_of_our_major(builder, dir, stem) : NULL;

	if (stem)
		add_link(builder, "lib", str_fmt("%s.so", stem),
		         str_or(ours, path_join(dir, name)));
	if (!ours || !version_differs(library_name_version(name), library_name_version(ours), 1))
		add_link(builder, "lib", name, path_join(dir, name));
}

static void add_libraries(struct builder *builder, const struct toolkit *toolkit,
                          struct strlist dirs)
{
	for_each (const char, dir, dirs)
		for_each (const char, name, names_in(builder, FILE_LIBRARY, toolkit, dir))
			add_library(builder, dir, name);
}

static bool is_conda_library_dir(struct machine *machine, const char *dir)
{
	return fs_exists(machine, path_join(path_dir(dir), "conda-meta"));
}

/* The stack's libraries in that folder, and the C++ runtime and so on that they need from it. */
static void add_for_loader(struct builder *builder, const char *dir)
{
	for_each (const char, name, names_in(builder, FILE_LIBRARY, builder->stack->toolkit, dir)) {
		const char *path = path_join(dir, name);

		if (!str_matches(name, "*.so|*.so.*") ||
		    !fs_same(builder->machine,
		             path_dir(str_or(fs_real(builder->machine, path), "/")), dir))
			continue;

		struct elf_file *file = library_headers(builder->stack->inventory, path);

		add_link(builder, LOADER_FOLDER, name, path);
		for_each (const char, needed, file->needed)
			if (!is_cuda_library(needed) && !strchr(needed, '/'))
				add_link(builder, LOADER_FOLDER, needed, path_join(dir, needed));
	}
}

/* The stack's libraries that others open by a name without a version, and that lack that name. */
static struct copy_list without_bare_name(const struct stack *stack)
{
	struct copy_list copies = { 0 };

	for_each (const struct component, component, components()) {
		const struct copy *copy =
			version_matches(stack->toolkit->install.version, component->opened_bare)
				? stack_copy_of(stack, component)
				: NULL;

		if (copy &&
		    !fs_exists(stack->inventory->machine,
		               str_fmt("%s/%s.so", path_dir(copy->path), component->library)))
			list_add(&copies, (struct copy *)copy);
	}
	return copies;
}

static void add_bare_names(struct builder *builder)
{
	for_each (struct copy, copy, without_bare_name(builder->stack))
		add_link(builder, BARE_FOLDER, str_fmt("%s.so", copy->component->library),
		         copy->path);
}

struct strlist prefix_loader_dirs(const struct stack *stack, const char *prefix)
{
	struct strlist dirs = { 0 };

	for_each (const char, dir, stack->lib_dirs)
		strlist_add_new(&dirs,
		                prefix && is_conda_library_dir(stack->inventory->machine, dir)
		                        ? path_join(prefix, LOADER_FOLDER)
		                        : dir);
	if (prefix && without_bare_name(stack).count)
		list_add(&dirs, path_join(prefix, BARE_FOLDER));
	return dirs;
}

/* What nvcc links by itself has to be of its own release, and the driver's stubs come with it. */
static void add_parts_of_nvcc(struct builder *builder, const struct toolkit *toolkit)
{
	for_each (const char, dir, toolkit->install.lib_dirs)
		for_each (const char, name,
		          STRLIST("libcudadevrt.a", "libcudart_static.a", "libculibos.a",
		                  "stubs/libcuda.so", "stubs/libnvidia-ml.so"))
			add_link(builder, "lib", name, path_join(dir, name));
}

/* File by file, since CCCL's packages look for their headers in ../../../include. */
static void add_cmake_packages(struct builder *builder, const struct toolkit *toolkit)
{
	struct strlist dirs = STRLIST(path_join(toolkit->install.root, "cuda_cccl/lib"));

	strlist_add_all(&dirs, toolkit->install.lib_dirs);
	for_each (const char, dir, dirs)
		if (holds_only_cuda(toolkit, dir))
			for_each (const char, path, fs_glob(builder->machine, dir, "cmake/*/*"))
				add_link(builder, "lib", path + strlen(dir) + 1, path);
}

/* The toolkit's own folder of that kind, if it holds nothing but CUDA; else NULL. */
static const char *live_dir(const struct stack *stack, enum file_kind kind)
{
	const struct install *install = &stack_build_toolkit(stack)->install;

	for_each (const char, dir, kind == FILE_HEADER ? install->include_dirs : install->lib_dirs)
		if (install->in_environment && holds_only_cuda(stack_build_toolkit(stack), dir))
			return dir;
	return NULL;
}

const char *prefix_live_dir(const struct stack *stack, const char *prefix, enum file_kind kind)
{
	return live_dir(stack, kind)
	               ? path_join(prefix, kind == FILE_HEADER ? LIVE_INCLUDE : LIVE_LIB)
	               : NULL;
}

static void add_programs(struct builder *builder, const struct toolkit *toolkit)
{
	const struct install *install = &toolkit->install;
	struct strlist dirs = layout_dirs(builder->stack->inventory->platform, install->root,
	                                  install->layout->programs);

	strlist_add_new(&dirs, toolkit->nvcc ? path_dir(toolkit->nvcc) : NULL);
	for_each (const char, dir, dirs) {
		for_each (const char, name, names_in(builder, FILE_PROGRAM, toolkit, dir))
			if (builder->stack->nvcc_from || !str_starts(name, "nvcc"))
				add_link(builder, "bin", name, path_join(dir, name));
		add_link(builder, "include", "nvvm.h",
		         fs_real(builder->machine, path_join(dir, "../nvvm/include/nvvm.h")));
		add_link(builder, "", "nvvm", fs_real(builder->machine, path_join(dir, "../nvvm")));
	}
	/* Debian has no nvvm folder. */
	if (toolkit->nvcc && !map_get(&builder->names, "nvvm")) {
		const char *bin = path_dir(toolkit->nvcc_binary);

		add_link(builder, "nvvm/bin", "cicc", path_join(bin, "cicc"));
		add_link(builder, "nvvm", "libdevice", path_join(path_dir(bin), "libdevice"));
	}
}

/* nvcc is told of these only where they exist, since CMake refuses a folder that does not. */
static const struct {
	const char *name;
	const char *line;
} further_folders[] = {
	{ "include/cccl", "SYSTEM_INCLUDES += \"-isystem\" \"" },
	{ LIVE_INCLUDE, "INCLUDES += \"-I" },
	{ LIVE_LIB, "LIBRARIES += \"-L" },
};

/* Our profile puts host-compiler on nvcc's PATH, so a bare nvcc gets one that it accepts. */
static void add_nvcc_settings(struct builder *builder)
{
	const struct stack *stack = builder->stack;
	struct strbuf profile = { 0 };

	strbuf_add(&profile, asset_text("templates/nvcc.profile"));
	for (size_t i = 0; i < ARRAY_SIZE(further_folders); i++)
		if (map_get(&builder->names, further_folders[i].name))
			strbuf_addf(&profile, "%s$(TOP)/%s\" $(_SPACE_)\n", further_folders[i].line,
			            further_folders[i].name);
	add_entry(builder, "bin/nvcc.profile", NULL, strbuf_text(&profile));
	for_each (const char, name, STRLIST("gcc", "g++"))
		if (stack->needs_ccbin && !stack->compiler->is_clang)
			add_link(builder, "host-compiler", name, stack->compiler->path);
}

/* CMake and Meson learn the release of a toolkit without nvcc from this, in three parts. */
static void add_version(struct builder *builder, const struct toolkit *toolkit)
{
	struct version version = version_refine(toolkit->install.version, toolkit->nvcc_version);

	add_entry(builder, "version.txt", NULL,
	          str_fmt("CUDA Version %d.%d.%d\n", version.part[0], version.part[1],
	                  version.part[2]));
}

static void add_other_names(struct builder *builder)
{
	const struct platform *platform = builder->stack->inventory->platform;

	add_entry(builder, "lib64", "lib", NULL);
	for_each (const char, target, strlist_split(platform->processor->cuda_targets, " "))
		for_each (const char, name, STRLIST("include", "lib"))
			add_entry(builder, str_fmt("targets/%s/%s", target, name),
			          path_join("../..", name), NULL);
}

/* A whole toolkit also has extras/, share/, its profilers and so on. */
static void add_rest_of_toolkit(struct builder *builder, const struct toolkit *toolkit)
{
	const char *root = toolkit->install.root;

	if (toolkit->install.in_environment || !holds_only_cuda(toolkit, root))
		return;
	for_each (const char, name, fs_list(builder->machine, root, "")->names)
		if (!str_matches(name,
		                 "bin|include|lib|lib64|nvvm|targets|host-compiler|dist-info|.*"))
			add_link(builder, "", name, path_join(root, name));
}

struct folder *prefix_of(const struct stack *stack, const char *path)
{
	struct builder builder = { stack, .machine = stack->inventory->machine };
	const struct toolkit *compiler = stack_build_toolkit(stack);
	const struct driver *driver = stack->inventory->driver;

	add_version(&builder, compiler);
	/* The runtime's headers have to be those of the nvcc that reads them. */
	add_headers(&builder, compiler, compiler->install.include_dirs);
	add_link(&builder, "", LIVE_INCLUDE, live_dir(stack, FILE_HEADER));
	add_link(&builder, "", LIVE_LIB, live_dir(stack, FILE_LIBRARY));
	if (stack->nvcc_from)
		add_nvcc_settings(&builder);
	add_programs(&builder, compiler);
	add_headers(&builder, stack->toolkit, stack->toolkit->install.include_dirs);
	add_bare_names(&builder);
	add_parts_of_nvcc(&builder, compiler);
	add_cmake_packages(&builder, compiler);
	add_libraries(&builder, stack->toolkit, stack->toolkit->install.lib_dirs);
	for_each (const struct component, component, components()) {
		add_headers(&builder, NULL, STRLIST(home_of(stack, FILE_HEADER, component)));
		add_libraries(&builder, NULL, STRLIST(home_of(stack, FILE_LIBRARY, component)));
	}
	/* With cuBLAS, CMake links any culibos that it finds. Only static libraries call it. */
	add_entry(&builder, "lib/libculibos.a", NULL, EMPTY_ARCHIVE);
	for_each (const char, dir, stack->lib_dirs)
		if (is_conda_library_dir(builder.machine, dir))
			add_for_loader(&builder, dir);
	/* No wheel has the stub for -lcuda, and a container has the driver only by its SONAME. */
	if (driver && driver->kind != DRIVER_STUB)
		add_link(&builder, "lib/stubs", "libcuda.so", driver->library);
	add_other_names(&builder);
	add_rest_of_toolkit(&builder, stack->toolkit);
	return MAKE(struct folder, path, PREFIX_MARK_FILE, builder.entries);
}
