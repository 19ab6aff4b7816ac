/* libFuzzer targets for the parsers that cudacfg has of its own. $FUZZ_TARGET chooses one. */
#include <libelf.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "catalog/gpus.h"
#include "diagnose/image/image_faults.h"
#include "diagnose/list/list_review.h"
#include "emit/constraints.h"
#include "emit/template.h"
#include "emit/unidiff.h"
#include "explain/explain.h"
#include "fit/fit.h"
#include "host/fatbin.h"
#include "image/layer.h"
#include "packages/files/edits.h"
#include "packages/spec.h"
#include "remedy/installer.h"
#include "repair/repair.h"
#include "replay/build_uses.h"
#include "report/report_target.h"
#include "report/reports.h"
#include "scan/binary/gpucode.h"
#include "scan/binary/identity.h"
#include "scan/installs/conda_envs.h"
#include "scan/installs/scan.h"
#include "scan/modules/modulefile.h"
#include "scan/python/contents.h"
#include "scan/python/metadata.h"
#include "theano/merge.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                         \
	((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

/* A machine with no environment, so that the host's plays no part. */
static struct machine *bare_machine(void)
{
	return MAKE(struct machine, .source = &disk_source, .cwd = "/");
}

static const char *as_file(const struct strbuf *input)
{
	static int fd = -1;

	if (fd < 0)
		fd = memfd_create("input", 0);
	REQUIRE(ftruncate(fd, 0) == 0 &&
	        pwrite(fd, input->data, input->length, 0) == (ssize_t)input->length);
	return str_fmt("/proc/self/fd/%d", fd);
}

/* mkdir -p */
static bool make_dirs(const char *dir)
{
	return access(dir, F_OK) == 0 || (make_dirs(path_dir(dir)) && mkdir(dir, 0777) == 0);
}

/* An image in a folder that tests/fuzz/run has prepared, with the input as each of those files. */
static struct inventory *image_with(const char *root, struct strlist names,
                                    const struct strbuf *input)
{
	for_each (const char, name, names) {
		const char *path = path_join(root, name);
		FILE *file = make_dirs(path_dir(path)) ? fopen(path, "w") : NULL;

		REQUIRE(file && fwrite(input->data, 1, input->length, file) == input->length);
		REQUIRE(fclose(file) == 0);
	}

	struct inventory *inventory = inventory_begin(machine_open(root, NULL));

	inventory->target = target_of_machine(inventory);
	return inventory;
}

static const struct stack *made_up_stack(bool with_cudnn)
{
	struct inventory *inventory = NEW(struct inventory);
	struct loader *loader = NEW(struct loader);
	struct toolkit *toolkit = NEW(struct toolkit);
	struct cudnn *cudnn = NEW(struct cudnn);
	struct stack *stack = NEW(struct stack);
	static const struct platform platform;
	static struct copy library = { .path = "/none/dnn/lib/libcudnn.so.7",
		                       .soname = "libcudnn.so.7" };

	*loader = (struct loader){ .machine = bare_machine(),
		                   .platform = &platform,
		                   .lists = NEW(struct map) };
	*inventory = (struct inventory){ .machine = loader->machine,
		                         .platform = &platform,
		                         .loader = loader };
	*toolkit = (struct toolkit){
		.install = { .kind = "CUDA", .root = "/none/cuda", .ability = ABILITY_BUILD_C },
		.header = "/none/cuda/include/cuda.h"
	};
	*cudnn = (struct cudnn){ .install.lib_dirs = STRLIST("/none/dnn/lib"),
		                 .library = &library,
		                 .header = "/none/dnn/include/cudnn.h" };
	*stack = (struct stack){ .inventory = inventory,
		                 .toolkit = toolkit,
		                 .cudnn = with_cudnn ? cudnn : NULL,
		                 .force_inlines = true,
		                 .arch_is_assumed = true,
		                 .lib_dirs = cudnn->install.lib_dirs };
	return stack;
}

/* A merge either refuses, or gives a file that a second merge leaves alone. */
static void fuzz_rc(const struct strbuf *input)
{
	struct theano theano = *theano_named(input->length % 2 ? "1.0" : "0.9", NULL, NULL);
	const struct stack *stack = made_up_stack(input->length % 3);
	struct strlist notes = { 0 };
	struct strbuf merged = { 0 };
	struct error error;

	theano.on_python2 = input->length % 5 == 0;

	const char *once = theano_merge(input, "/rc", &theano, stack, &notes, &error);

	REQUIRE(once || !str_starts(error.message, "/rc: the merged file"));
	if (!once)
		return;
	strbuf_add(&merged, once);

	const char *twice = theano_merge(&merged, "/rc", &theano, stack, &notes, &error);

	fputs(twice ? unified_diff(once, twice, "once", "twice") : error.message, stderr);
	REQUIRE(str_eq(twice, once));
	REQUIRE(unified_diff(input->data, once, "old", "new"));
}

static void fuzz_ldcache(const struct strbuf *input)
{
	struct ldcache cache = ldcache_parse(input->data, input->length);

	for (size_t i = 0; i < cache.count; i++)
		REQUIRE(strlen(cache.entries[i].name) < input->length &&
		        strlen(cache.entries[i].path) < input->length &&
		        strlen(str_or(cache.entries[i].hwcaps, "")) < input->length);
}

static void fuzz_elf(const struct strbuf *input)
{
	struct elf_file *file = elf_file_open(bare_machine(), as_file(input), 0);

	for_each (const char, stem,
	          STRLIST("libcudart", "libcublasLt", "libcudnn", "libcudnn_graph"))
		REQUIRE(library_version(file, stem).count <= 3);
	cudnn_built_for(file);
	is_driver_stub(file);
	glibc_needed_by(file);
	for_each (struct elf_import, import, elf_file_imports(file))
		elf_file_defines(file, import);
	elf_file_defines(file, &(struct elf_import){ "cudnnGetVersion", "libx.so.1",
	                                             (uint32_t)elf_gnu_hash("cudnnGetVersion") });
	elf_file_has_version(file, "GLIBCXX_3.4");
	elf_file_text_after(file, "release ");
	elf_file_close(file);
}

/* What is not told is never "no code". */
static void fuzz_fatbin(const struct strbuf *input)
{
	const char *path = as_file(input);
	struct machine *machine = bare_machine();
	struct code_target target = { .sm = input->length % 2 ? 75 : 90,
		                      .driver = { { 12, 4 }, 2 } };
	struct code_listing listing = gpu_code_list(machine, path, true);
	struct code_verdict verdict = fit_code(&(struct needs){ .machine = machine, path }, target);

	REQUIRE(listing.is_told || (verdict.has_code && !mismatch_is_certain(verdict.mismatch)));
	REQUIRE(!listing.is_told ||
	        verdict.has_code == (listing.any.cubin.count || listing.any.ptx.count));
	REQUIRE(code_lists_text(code_typical(listing)));
	fatbin_is_build_product(machine, path);
}

static void fuzz_header(const struct strbuf *input)
{
	const char *path = as_file(input);

	REQUIRE(cudnn_header_version(bare_machine(), path, &(struct strlist){ 0 }).count % 3 == 0);
	cuda_header_version(bare_machine(), path);
	host_config_limits(input->data);
}

static void fuzz_spec(const struct strbuf *input)
{
	struct arch_list arches = { 0 };

	REQUIRE(version_spec_check(input->data, NULL) ||
	        !version_matches(version_parse("12.4.1"), input->data));
	arch_parse(&arches, input->data, NULL);
	REQUIRE(str_eq(strlist_first(shell_split(shell_quote(input->data))), input->data));
}

static void fuzz_template(const struct strbuf *input)
{
	const struct syntax syntax = { "shell", shell_quote, " ", ":" };
	struct map scope = { 0 };
	struct error error = { 0 };

	scope_set(&scope, "a", STRLIST("one", "t w o", "3"));
	scope_set(&scope, "b", (struct strlist){ 0 });
	scope_set(&scope, "c", STRLIST("x:y"));
	REQUIRE(template_render(input->data, "t", &scope, &syntax, &error) || error.message);
}

static void fuzz_log(const struct strbuf *input)
{
	struct strbuf log = *input;

	/* Now and then long enough for the reader to move its window. */
	for (int i = 0; input->length % 64 == 63 && log.length < 300000; i++)
		strbuf_addf(&log, "%s%*s", i % 50 ? "" : input->data, 1 + i % 2000,
		            i % 3 ? "x\n" : "y");
	for_each (struct clue, clue, explain_text(log.data, log.length).clues)
		REQUIRE(text_printable(clue->text) == clue->text &&
		        text_printable(clue->message) == clue->message && clue->causes.count);
}

/* Whatever a project's file says, each fault that is found in it has a fix. */
static void judge_file(const struct inventory *inventory, const char *path, const char *text)
{
	struct package_listing blank = {
		.machine = inventory->machine,
		.markers = { inventory->target->processor, { { 3, 11 }, 2 }, .extra = "" },
		.texts = NEW(struct map),
		.trees = NEW(struct map),
	};
	struct resolver resolver = { .machine = inventory->machine, .forbidden = "this is a test" };
	struct outlook outlook = { .resolver = &resolver };
	struct diagnosis diagnosis = { .inventory = inventory };
	struct error error = { 0 };

	map_put(blank.texts, path, str_dup(text));
	if (!outlook_make(&outlook, &blank, STRLIST(path), &error)) {
		REQUIRE(error.message);
		return;
	}

	const struct repair *repair = repair_list(diagnose_list(&diagnosis, &outlook), false);
	struct file_edit_list edits = { 0 };

	for_each (struct finding, finding, diagnosis.findings)
		REQUIRE(finding->severity == SEVERITY_NOTE || finding->steps.count);
	if (repair && repair->steps.count)
		REQUIRE(edits_for(outlook.asked, &repair->revision, &edits, &error) ||
		        error.message);
	if (str_ends(path, "pyproject.toml"))
		REQUIRE(constraints_for_uv(inventory->target, text, path, &error) || error.message);
}

static const struct inventory *image_for_lists(const struct strbuf *input)
{
	struct inventory *inventory = image_with("lists", STRLIST("base.txt"), input);
	struct target *target = target_of_machine(inventory);

	target_add_gpu(target, NULL, input->length % 2 ? 70 : 120);
	inventory->target = target;
	return inventory;
}

static void fuzz_listing(const struct strbuf *input)
{
	judge_file(image_for_lists(input), "/list.txt", input->data);
}

/* The first line is a comment with the file's name. */
static void fuzz_project(const struct strbuf *input)
{
	const char *name = str_until(str_or(str_skip(input->data, "# "), "pyproject.toml"), "/\n");

	judge_file(image_for_lists(input), str_fmt("/%s", name), input->data);
}

/* Each of the first lines is tried as the value of --driver, of --gpu and of --arch. */
static void add_target_options(struct target *target, const char *text)
{
	struct strlist lines = strlist_split(text, "\n");

	for_each (const char, line, strlist_from(lines.items, lines.count < 4 ? lines.count : 4)) {
		struct arch_list arches = { 0 };
		struct target trial = *target;
		int sm = gpu_name_to_sm(line, &(struct error){ 0 });

		if (target_set_driver(&trial, line, NULL))
			*target = trial;
		if (sm)
			target_add_gpu(target, line, sm);
		if (arch_parse(&arches, line, NULL))
			for_each (struct arch, arch, arches)
				target_add_gpu(target, NULL, arch->sm);
	}
}

/* The input is a report, or else the values of options. A list is then judged for that target. */
static void fuzz_target(const struct strbuf *input)
{
	json_t *report = json_loadb(input->data, input->length, 0, NULL);

	if (!report && input->data[0] == '{')
		return;

	struct inventory *inventory = inventory_begin(bare_machine());
	struct target *target = report ? target_of_report(report) : target_of_machine(inventory);

	if (!report)
		add_target_options(target, input->data);
	json_decref(report);
	inventory->target = target;
	if (target->processor && (target->driver || target->gpus.count))
		judge_file(inventory, "/list.txt",
		           input->length % 2 ? "torch==2.4.1" : "cupy-cuda12x");
}

static void fuzz_reports(const struct strbuf *input)
{
	struct node_list nodes = { 0 };

	reports_read(input->data, NULL, &nodes);
	for_each (struct group, group, reports_group(nodes))
		REQUIRE(fold_names(group->names));
}

static void fuzz_modulefile(const struct strbuf *input)
{
	struct machine *machine = bare_machine();

	machine->root = "/nonexistent"; /* so that `source` reads nothing of this machine */
	for_each (const char, file, STRLIST("/m/cuda/12", "/m/cuda/12.lua"))
		for_each (const char, path, modulefile_paths(machine, file, "cuda/12", input->data))
			REQUIRE(path[0] == '/');
}

static void fuzz_condarc(const struct strbuf *input)
{
	struct machine *machine = bare_machine();

	machine->environment = STRLIST(str_fmt("CONDARC=%s", as_file(input)), "A=a");
	for_each (const char, dir, condarc_envs_dirs(machine, (struct strlist){ 0 }))
		REQUIRE(dir[0] == '/');
}

#define PREFIX "p/.venv/"
#define SITE PREFIX "lib/python3.11/site-packages/"

static void read_package(const struct inventory *inventory, const struct python *python,
                         const struct package *package)
{
	struct requirement_list requirements = package_requirements(inventory, python, package);

	for_each (struct requirement, requirement, requirements)
		REQUIRE(requirement_allows(requirement, "1.2+x") || *requirement->spec);
	requirement_broken(requirements, "torch", "2.4.1");
	specs_meet(str_or(requirements_spec(requirements, "torch"), ""), "");
}

/* The input is every file that describes an environment or one of its packages. */
static void fuzz_python(const struct strbuf *input)
{
	const struct inventory *inventory = image_with(
		"image",
		STRLIST(SITE "a-1.dist-info/RECORD", SITE "a-1.dist-info/METADATA",
	                SITE "b.egg-info/PKG-INFO", SITE "b.egg-info/top_level.txt",
	                SITE "b.egg-info/INSTALLER", SITE "torch-2.4.1.dist-info/METADATA",
	                SITE "torch/version.py", SITE "a.pth", SITE "__editable__.py",
	                SITE "a/__init__.py", SITE "a/b.py", PREFIX "conda-meta/nccl-2-0.json",
	                PREFIX "conda-meta/history", PREFIX "pyvenv.cfg", "p/pyproject.toml",
	                "var/lib/dpkg/status", "var/lib/dpkg/info/libnccl2:amd64.list"),
		input);
	const struct python *python = python_read(inventory, "/" PREFIX, NULL);

	for_each (struct listed_library, listed, python_contents(inventory, python)->of_components)
		REQUIRE(listed->path[0] == '/');
	for_each (const char, module, trace_import(inventory->machine, python, "a")->modules)
		REQUIRE(!strchr(module, '.'));
	for_each (struct package, package, python->packages)
		read_package(inventory, python, package);
	read_package(inventory, python, python->conda_packages.items[0]);
	for_each (const char, path,
	          STRLIST("/" SITE "a/_C.so", "/" PREFIX "lib/libnccl.so.2", "/usr/libnccl.so.2"))
		owner_of(inventory->machine, path);

	const struct project *project =
		installer_of_python(inventory->machine, python, NULL)->project;

	if (project)
		project_lists_with(project, "torch");
}

/* The input is each file that a kind of build folder has its commands in, and their source. */
static void fuzz_build(const struct strbuf *input)
{
	const struct inventory *inventory = image_with(
		"builds",
		STRLIST("a.cu", "a.rsp", "a_generated_a.cmake", "ninja/build.ninja",
	                "json/compile_commands.json", "cache/CMakeCache.txt", "make/a/flags.make",
	                "make/a/build.make", "make/a/link.txt", "meson/meson-info/meson-info.json",
	                "meson/meson-info/intro-buildoptions.json"),
		input);

	for_each (const char, dir,
	          STRLIST("/ninja", "/json", "/cache", "/make", "/meson", "/own")) {
		struct error error = { 0 };
		struct build_folder *build = build_read(inventory->machine, dir, &error);

		REQUIRE(build || error.message);
		if (build)
			REQUIRE(build_uses(inventory, build).count || !str_eq(dir, "/own"));
	}
}

static void fuzz_process(const struct strbuf *input)
{
	const struct inventory *inventory = image_with(
		"running", STRLIST("proc/1/maps", "proc/1/environ", "proc/1/comm"), input);
	const struct running_process *running = running_process_read(inventory->loader, 1, NULL);

	REQUIRE(running || !input->length);
	if (running)
		for_each (struct load, load, running->process->loads)
			REQUIRE(load->lookup.path[0] == '/' && load->lookup.via &&
			        load->lookup.dir);
}

/* The input is a layer, which is laid on twice; and then the archive of an image, with /start as
 * its command. */
static void fuzz_layer(const struct strbuf *input)
{
	struct file_tree *tree = tree_new();
	struct image image = { .request.processor = "x86_64",
		               .store = machine_of_tree(tree),
		               .command = STRLIST("/start") };
	struct error error = { 0 };
	struct fs_file tar;

	REQUIRE(fs_open(bare_machine(), as_file(input), &tar));
	for (int i = 0; i < 2; i++)
		REQUIRE(layer_apply(tree, &tar, "it", &error) || error.message);
	image.machine = image.store;
	inventory_begin(image.machine);
	pythons_anywhere(image.machine);
	entry_point_of(&image);
	REQUIRE(image_read_store(&image, &error) || error.message);
	fs_close(&tar);
}

/* The input is the entry point's script, and each variable that the container toolkit reads. */
static void fuzz_start(const struct strbuf *input)
{
	struct image image = { .os = "",
		               .processor = "",
		               .machine = machine_of_tree(tree_new()),
		               .command = STRLIST("sh", "-c", input->data) };
	struct target node = { .processor = "x86_64" };

	for_each (const char, name,
	          STRLIST("NVIDIA_REQUIRE_CUDA", "NVIDIA_DRIVER_CAPABILITIES", "CUDA_VERSION"))
		list_add(&image.environment, str_fmt("%s=%s", name, input->data));
	target_set_driver(&node, "535", NULL);
	target_add_gpu(&node, NULL, 86);
	for_each (struct finding, finding, diagnose_image_config(&image, &node))
		REQUIRE(finding->steps.count);
	entry_point_of(&image);
}

static const struct {
	const char *name;
	void (*run)(const struct strbuf *input);
} targets[] = {
	{ "rc", fuzz_rc },           { "ldcache", fuzz_ldcache },
	{ "elf", fuzz_elf },         { "header", fuzz_header },
	{ "spec", fuzz_spec },       { "template", fuzz_template },
	{ "log", fuzz_log },         { "reports", fuzz_reports },
	{ "listing", fuzz_listing }, { "modulefile", fuzz_modulefile },
	{ "condarc", fuzz_condarc }, { "fatbin", fuzz_fatbin },
	{ "python", fuzz_python },   { "build", fuzz_build },
	{ "target", fuzz_target },   { "process", fuzz_process },
	{ "project", fuzz_project }, { "layer", fuzz_layer },
	{ "start", fuzz_start },
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* With no room to spare, so that reading past the end is caught. */
	const struct strbuf input = { str_ndup((const char *)data, size), size, size + 1 };
	size_t i = 0;

	while (i < ARRAY_SIZE(targets) && !str_eq(targets[i].name, getenv("FUZZ_TARGET")))
		i++;
	REQUIRE(i < ARRAY_SIZE(targets));
	targets[i].run(&input);
	pool_release();
	trees_release();
	return 0;
}
