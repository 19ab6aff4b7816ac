ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src $(DEPS_CFLAGS) $(IMAGE_CFLAGS) $(PCRE2_CFLAGS) $(YAML_CFLAGS)
AM_CFLAGS = -std=c11 $(WARNING_CFLAGS)
AM_CXXFLAGS = -fno-exceptions -fno-rtti -Wall -Wextra -Wpedantic -Wshadow -Wconversion $(WARNING_CXXFLAGS)

bin_PROGRAMS = cudacfg
cudacfg_LDADD = libcudacfg.a $(DEPS_LIBS) $(IMAGE_LIBS) $(PCRE2_LIBS) $(READER_LIBS)
cudacfg_SOURCES = \
	src/cli/advise.c \
	src/cli/apply.c \
	src/cli/apply.h \
	src/cli/check.c \
	src/cli/cli.h \
	src/cli/context.c \
	src/cli/cudnn_env.c \
	src/cli/cudnn_env.h \
	src/cli/destination.c \
	src/cli/destination.h \
	src/cli/detect.c \
	src/cli/diff.c \
	src/cli/explain.c \
	src/cli/fix.c \
	src/cli/flags.c \
	src/cli/formats.c \
	src/cli/formats.h \
	src/cli/help.c \
	src/cli/import_guard.c \
	src/cli/import_guard.h \
	src/cli/input.c \
	src/cli/input.h \
	src/cli/inquiry.c \
	src/cli/inquiry.h \
	src/cli/inquiry_answer.c \
	src/cli/layout.c \
	src/cli/layout.h \
	src/cli/main.c \
	src/cli/options.c \
	src/cli/output.c \
	src/cli/output.h \
	src/cli/project.c \
	src/cli/project.h \
	src/cli/project_change.c \
	src/cli/project_change.h \
	src/cli/question.c \
	src/cli/question.h \
	src/cli/reach.c \
	src/cli/report.h \
	src/cli/report_text.c \
	src/cli/run.c \
	src/cli/run_watch.c \
	src/cli/run_watch.h \
	src/cli/screen.c \
	src/cli/screen.h \
	src/cli/settings.c \
	src/cli/settings.h \
	src/cli/stages.c \
	src/cli/stages.h \
	src/cli/subject.c \
	src/cli/subject.h \
	src/cli/subject_build.c \
	src/cli/subject_image.c \
	src/cli/subject_kernel.c \
	src/cli/subject_list.c \
	src/cli/subject_program.c \
	src/cli/subject_project.c \
	src/cli/uvx.c \
	src/cli/verdict.c \
	src/cli/verdict.h \
	src/cli/verify.c \
	src/cli/way_back.c \
	src/cli/way_back.h \
	src/cli/why.c \
	src/cli/why_process.c \
	src/cli/why_report.c \
	src/cli/write.c

noinst_LIBRARIES = libcudacfg.a
nodist_libcudacfg_a_SOURCES = assets.c
libcudacfg_a_SOURCES = \
	src/base/asset.c \
	src/base/asset.h \
	src/base/atomic.c \
	src/base/atomic.h \
	src/base/batch.c \
	src/base/batch.h \
	src/base/bounds.h \
	src/base/child.c \
	src/base/child.h \
	src/base/copy.c \
	src/base/copy.h \
	src/base/error.c \
	src/base/error.h \
	src/base/file.c \
	src/base/file.h \
	src/base/folder.c \
	src/base/folder.h \
	src/base/foreground.c \
	src/base/foreground.h \
	src/base/interrupt.c \
	src/base/interrupt.h \
	src/base/list.c \
	src/base/list.h \
	src/base/lock.c \
	src/base/lock.h \
	src/base/map.c \
	src/base/map.h \
	src/base/notice.c \
	src/base/notice.h \
	src/base/path.c \
	src/base/path.h \
	src/base/pattern.c \
	src/base/pattern.h \
	src/base/permissions.c \
	src/base/permissions.h \
	src/base/pool.c \
	src/base/pool.h \
	src/base/secrets.c \
	src/base/secrets.h \
	src/base/splice.c \
	src/base/splice.h \
	src/base/str.c \
	src/base/str.h \
	src/base/symbol.c \
	src/base/symbol.h \
	src/base/text.c \
	src/base/text.h \
	src/base/toml.cc \
	src/base/toml.h \
	src/base/tree.c \
	src/base/tree.h \
	src/base/tree_yaml.c \
	src/base/truth.h \
	src/base/version.c \
	src/base/version.h \
	src/catalog/arch.c \
	src/catalog/arch.h \
	src/catalog/builds.c \
	src/catalog/builds.h \
	src/catalog/code.c \
	src/catalog/code.h \
	src/catalog/compilers.c \
	src/catalog/compilers.h \
	src/catalog/components.c \
	src/catalog/components.h \
	src/catalog/containers.c \
	src/catalog/containers.h \
	src/catalog/cuda.c \
	src/catalog/cuda.h \
	src/catalog/cudnn.c \
	src/catalog/cudnn.h \
	src/catalog/findings.c \
	src/catalog/findings.h \
	src/catalog/frameworks.c \
	src/catalog/frameworks.h \
	src/catalog/gpus.c \
	src/catalog/gpus.h \
	src/catalog/products.c \
	src/catalog/products.h \
	src/catalog/symbols.c \
	src/catalog/symbols.h \
	src/catalog/table.c \
	src/catalog/table.h \
	src/diagnose/build/build_gpus.c \
	src/diagnose/build/build_gpus.h \
	src/diagnose/build/build_gpus_steps.c \
	src/diagnose/build/build_host.c \
	src/diagnose/build/build_host.h \
	src/diagnose/build/build_review.c \
	src/diagnose/build/build_review.h \
	src/diagnose/build/foreign_loads.c \
	src/diagnose/build/foreign_loads.h \
	src/diagnose/build/observed.c \
	src/diagnose/build/observed.h \
	src/diagnose/build/observed_faults.c \
	src/diagnose/build/observed_faults.h \
	src/diagnose/build/origins.c \
	src/diagnose/build/origins.h \
	src/diagnose/build/rebuild.c \
	src/diagnose/build/rebuild.h \
	src/diagnose/build/reconfigure.c \
	src/diagnose/build/reconfigure.h \
	src/diagnose/consumer.c \
	src/diagnose/consumer.h \
	src/diagnose/diagnose.c \
	src/diagnose/diagnose.h \
	src/diagnose/image/container_driver.c \
	src/diagnose/image/container_driver.h \
	src/diagnose/image/image_faults.c \
	src/diagnose/image/image_faults.h \
	src/diagnose/image/image_reach.c \
	src/diagnose/image/image_reach.h \
	src/diagnose/image/image_require.c \
	src/diagnose/image/image_require.h \
	src/diagnose/image/image_steps.c \
	src/diagnose/image/image_steps.h \
	src/diagnose/reach.c \
	src/diagnose/reach.h \
	src/diagnose/list/list_review.c \
	src/diagnose/list/list_review.h \
	src/diagnose/list/list_review_fetched.c \
	src/diagnose/list/list_review_links.c \
	src/diagnose/list/list_review_others.c \
	src/diagnose/list/list_review_picks.c \
	src/diagnose/list/list_review_products.c \
	src/diagnose/list/list_review_remarks.c \
	src/diagnose/list/list_review_sources.c \
	src/diagnose/machine/driver_faults.c \
	src/diagnose/machine/driver_faults.h \
	src/diagnose/machine/gpu_access.c \
	src/diagnose/machine/gpu_access.h \
	src/diagnose/machine/target_faults.c \
	src/diagnose/machine/target_faults.h \
	src/diagnose/machine/unread.c \
	src/diagnose/machine/unread.h \
	src/diagnose/process/absences.c \
	src/diagnose/process/absences.h \
	src/diagnose/process/code_findings.c \
	src/diagnose/process/code_findings.h \
	src/diagnose/process/examination.c \
	src/diagnose/process/examination.h \
	src/diagnose/process/followup.c \
	src/diagnose/process/followup.h \
	src/diagnose/process/gpu_support.c \
	src/diagnose/process/gpu_support.h \
	src/diagnose/process/loaded.c \
	src/diagnose/process/loaded.h \
	src/diagnose/process/pages.c \
	src/diagnose/process/pages.h \
	src/diagnose/process/runnable.c \
	src/diagnose/process/runnable.h \
	src/diagnose/process/running_faults.c \
	src/diagnose/process/running_faults.h \
	src/diagnose/process/runtime_compilers.c \
	src/diagnose/process/runtime_compilers.h \
	src/diagnose/process/tool_faults.c \
	src/diagnose/process/tool_faults.h \
	src/diagnose/process/tool_faults_fit.c \
	src/diagnose/process/tool_faults_steps.c \
	src/diagnose/process/undefined.c \
	src/diagnose/process/undefined.h \
	src/diagnose/python/by_hand.c \
	src/diagnose/python/by_hand.h \
	src/diagnose/python/compiling_packages.c \
	src/diagnose/python/compiling_packages.h \
	src/diagnose/python/extension_code.c \
	src/diagnose/python/extension_code.h \
	src/diagnose/python/extension_faults.c \
	src/diagnose/python/extension_faults.h \
	src/diagnose/python/framework_faults.c \
	src/diagnose/python/framework_faults.h \
	src/diagnose/python/gpu_packages.c \
	src/diagnose/python/gpu_packages.h \
	src/diagnose/python/host_tools.c \
	src/diagnose/python/host_tools.h \
	src/diagnose/python/import_order.c \
	src/diagnose/python/import_order.h \
	src/diagnose/python/no_gpu_use.c \
	src/diagnose/python/no_gpu_use.h \
	src/diagnose/python/pin_faults.c \
	src/diagnose/python/pin_faults.h \
	src/diagnose/python/python_rule.c \
	src/diagnose/python/python_rule.h \
	src/diagnose/python/record_faults.c \
	src/diagnose/python/record_faults.h \
	src/diagnose/stack/bypassed.c \
	src/diagnose/stack/bypassed.h \
	src/diagnose/stack/install_faults.c \
	src/diagnose/stack/install_faults.h \
	src/diagnose/stack/no_stack.c \
	src/diagnose/stack/no_stack.h \
	src/diagnose/stack/nvcc_in_use.c \
	src/diagnose/stack/nvcc_in_use.h \
	src/diagnose/stack/searches.c \
	src/diagnose/stack/searches.h \
	src/diagnose/stack/stack_gpus.c \
	src/diagnose/stack/stack_gpus.h \
	src/diagnose/stack/variable_faults.c \
	src/diagnose/stack/variable_faults.h \
	src/emit/constraints.c \
	src/emit/constraints.h \
	src/emit/environment.c \
	src/emit/environment.h \
	src/emit/flags.c \
	src/emit/flags.h \
	src/emit/format.c \
	src/emit/format.h \
	src/emit/format_variables.c \
	src/emit/jobs.c \
	src/emit/jobs.h \
	src/emit/pkgconfig.c \
	src/emit/pkgconfig.h \
	src/emit/prefix.c \
	src/emit/prefix.h \
	src/emit/prefix_place.c \
	src/emit/run_environment.c \
	src/emit/run_environment.h \
	src/emit/run_folder.c \
	src/emit/run_folder.h \
	src/emit/template.c \
	src/emit/template.h \
	src/emit/unidiff.c \
	src/emit/unidiff.h \
	src/emit/view.c \
	src/emit/view.h \
	src/explain/by_files.c \
	src/explain/by_files.h \
	src/explain/by_findings.c \
	src/explain/by_findings.h \
	src/explain/by_host.c \
	src/explain/by_host.h \
	src/explain/by_toolkits.c \
	src/explain/by_toolkits.h \
	src/explain/clue.c \
	src/explain/clue.h \
	src/explain/clue_order.c \
	src/explain/clue_readers.c \
	src/explain/clue_surroundings.c \
	src/explain/explain.c \
	src/explain/explain.h \
	src/explain/explain_confirm.c \
	src/explain/explain_match.c \
	src/explain/keys.c \
	src/explain/keys.h \
	src/explain/logtext.c \
	src/explain/logtext.h \
	src/explain/logtext_stream.c \
	src/explain/recent.c \
	src/explain/recent.h \
	src/explain/scene.c \
	src/explain/scene.h \
	src/explain/scene_causes.c \
	src/explain/scene_fixes.c \
	src/explain/scene_library.c \
	src/explain/scene_plan.c \
	src/explain/signatures.c \
	src/explain/signatures.h \
	src/fit/fit.c \
	src/fit/fit.h \
	src/fit/fit_code.c \
	src/fit/mismatch.c \
	src/fit/mismatch.h \
	src/host/elffile.c \
	src/host/elffile.h \
	src/host/elffile_search.c \
	src/host/elffile_symbols.c \
	src/host/elfreader.c \
	src/host/elfreader.h \
	src/host/fatbin.c \
	src/host/fatbin.h \
	src/host/filetree.c \
	src/host/filetree.h \
	src/host/hwcaps.c \
	src/host/hwcaps.h \
	src/host/instructions.c \
	src/host/instructions.h \
	src/host/ldcache.c \
	src/host/ldcache.h \
	src/host/ldconfig.c \
	src/host/ldconfig.h \
	src/host/loader.c \
	src/host/loader.h \
	src/host/lookup.c \
	src/host/lookup.h \
	src/host/machine.c \
	src/host/machine.h \
	src/host/machine_disk.c \
	src/host/machine_excluded.c \
	src/host/machine_read.c \
	src/host/machine_variables.c \
	src/host/mounts.c \
	src/host/mounts.h \
	src/host/platform.c \
	src/host/platform.h \
	src/host/scout.c \
	src/host/scout.h \
	src/host/scratch.c \
	src/host/scratch.h \
	src/host/toolchain.c \
	src/host/toolchain.h \
	src/host/walk.c \
	src/host/walk.h \
	src/host/watch.c \
	src/host/watch.h \
	src/image/blob.c \
	src/image/blob.h \
	src/image/blob_work.c \
	src/image/entry_point.c \
	src/image/entry_point.h \
	src/image/entry_point_builtins.c \
	src/image/entry_point_python.c \
	src/image/entry_point_shell.c \
	src/image/entry_point_shell.h \
	src/image/entry_point_words.c \
	src/image/image.c \
	src/image/image.h \
	src/image/image_manifest.c \
	src/image/image_registry.c \
	src/image/launch.c \
	src/image/launch.h \
	src/image/layer.c \
	src/image/layer.h \
	src/image/shell_text.c \
	src/image/shell_text.h \
	src/packages/files/edits.c \
	src/packages/files/edits.h \
	src/packages/files/edits_lines.c \
	src/packages/files/edits_toml.c \
	src/packages/files/lockfile.c \
	src/packages/files/lockfile.h \
	src/packages/files/lockfile_conda.c \
	src/packages/files/lockfile_uv.c \
	src/packages/files/manifest.c \
	src/packages/files/manifest.h \
	src/packages/files/manifest_conda.c \
	src/packages/files/manifest_dependencies.c \
	src/packages/files/manifest_poetry.c \
	src/packages/files/manifest_pyproject.c \
	src/packages/files/manifest_requirements.c \
	src/packages/files/manifest_script.c \
	src/packages/files/manifest_setup.c \
	src/packages/indexes.c \
	src/packages/indexes.h \
	src/packages/listing.c \
	src/packages/listing.h \
	src/packages/marker.c \
	src/packages/marker.h \
	src/packages/matchspec.c \
	src/packages/matchspec.h \
	src/packages/matchspec_order.c \
	src/packages/pep440.c \
	src/packages/pep440.h \
	src/packages/requirement.c \
	src/packages/requirement.h \
	src/packages/resolve/attempts.c \
	src/packages/resolve/attempts.h \
	src/packages/resolve/outlook.c \
	src/packages/resolve/outlook.h \
	src/packages/resolve/resolver.c \
	src/packages/resolve/resolver.h \
	src/packages/resolve/resolver_conda.c \
	src/packages/resolve/resolver_releases.c \
	src/packages/resolve/resolver_sources.c \
	src/packages/resolve/resolver_wheels.c \
	src/packages/resolve/uv.c \
	src/packages/resolve/uv.h \
	src/packages/revision.c \
	src/packages/revision.h \
	src/packages/spec.c \
	src/packages/spec.h \
	src/packages/wheel.c \
	src/packages/wheel.h \
	src/plan/build.c \
	src/plan/build.h \
	src/plan/collision.c \
	src/plan/collision.h \
	src/plan/exclusions.c \
	src/plan/exclusions.h \
	src/plan/installed.c \
	src/plan/installed.h \
	src/plan/plan.c \
	src/plan/plan.h \
	src/plan/reasons.c \
	src/plan/reasons.h \
	src/plan/suitability.c \
	src/plan/suitability.h \
	src/prove/abi.h \
	src/prove/attempt.h \
	src/prove/attempt_absence.c \
	src/prove/attempt_framework.c \
	src/prove/attempt_mapped.c \
	src/prove/attempt_outcome.c \
	src/prove/attempt_parts.c \
	src/prove/direct.c \
	src/prove/direct.h \
	src/prove/graph.c \
	src/prove/graph.h \
	src/prove/import_faults.c \
	src/prove/import_faults.h \
	src/prove/import_trial.c \
	src/prove/import_trial.h \
	src/prove/nvrtc.c \
	src/prove/nvrtc.h \
	src/prove/part.c \
	src/prove/part.h \
	src/prove/proof.c \
	src/prove/proof.h \
	src/prove/proof_plan.c \
	src/prove/proof_plan.h \
	src/prove/rpath.c \
	src/prove/rpath.h \
	src/prove/sample.c \
	src/prove/sample.h \
	src/prove/tally.c \
	src/prove/tally.h \
	src/remedy/advice.c \
	src/remedy/advice.h \
	src/remedy/advice_parts.c \
	src/remedy/advice_reasons.c \
	src/remedy/advice_reinstall.c \
	src/remedy/advice_system.c \
	src/remedy/blame.c \
	src/remedy/blame.h \
	src/remedy/build_steps.c \
	src/remedy/build_steps.h \
	src/remedy/census.c \
	src/remedy/census.h \
	src/remedy/conda_steps.c \
	src/remedy/conda_steps.h \
	src/remedy/dockerfile.c \
	src/remedy/dockerfile.h \
	src/remedy/extension_steps.c \
	src/remedy/extension_steps.h \
	src/remedy/finding.c \
	src/remedy/finding.h \
	src/remedy/fold.c \
	src/remedy/fold.h \
	src/remedy/installer.c \
	src/remedy/installer.h \
	src/remedy/installer_project.c \
	src/remedy/installer_settings.c \
	src/remedy/library_steps.c \
	src/remedy/library_steps.h \
	src/remedy/package_names.c \
	src/remedy/package_names.h \
	src/remedy/replan.c \
	src/remedy/replan.h \
	src/remedy/replan_changes.c \
	src/remedy/script.c \
	src/remedy/script.h \
	src/remedy/snapshot.c \
	src/remedy/snapshot.h \
	src/remedy/snapshot_restore.c \
	src/remedy/startup.c \
	src/remedy/startup.h \
	src/remedy/step.c \
	src/remedy/step.h \
	src/remedy/tool_steps.c \
	src/remedy/tool_steps.h \
	src/remedy/undo.c \
	src/remedy/undo.h \
	src/repair/repair.c \
	src/repair/repair.h \
	src/repair/repair_environment.c \
	src/repair/repair_installed.c \
	src/repair/search.c \
	src/repair/search.h \
	src/repair/search_others.c \
	src/repair/search_revision.c \
	src/repair/search_table.c \
	src/repair/search_trial.c \
	src/replay/build_uses.c \
	src/replay/build_uses.h \
	src/replay/condition.c \
	src/replay/condition.h \
	src/replay/import.c \
	src/replay/import.h \
	src/replay/import_extension.c \
	src/replay/includes.c \
	src/replay/includes.h \
	src/replay/nvcc_calls.c \
	src/replay/nvcc_calls.h \
	src/replay/process.c \
	src/replay/process.h \
	src/replay/process_bind.c \
	src/replay/running.c \
	src/replay/running.h \
	src/replay/tool_search.c \
	src/replay/tool_search.h \
	src/report/document.c \
	src/report/document.h \
	src/report/extract.c \
	src/report/extract.h \
	src/report/facts.c \
	src/report/facts.h \
	src/report/json.c \
	src/report/json.h \
	src/report/launcher.c \
	src/report/launcher.h \
	src/report/nodeset.c \
	src/report/nodeset.h \
	src/report/redact.c \
	src/report/redact.h \
	src/report/report_target.c \
	src/report/report_target.h \
	src/report/reports.c \
	src/report/reports.h \
	src/report/reports_group.c \
	src/report/stream.c \
	src/report/stream.h \
	src/scan/binary/gpucode.c \
	src/scan/binary/gpucode.h \
	src/scan/binary/identity.c \
	src/scan/binary/identity.h \
	src/scan/binary/identity_headers.c \
	src/scan/build/build_folder.c \
	src/scan/build/build_folder.h \
	src/scan/build/build_signs.c \
	src/scan/build/build_signs.h \
	src/scan/build/ninja.c \
	src/scan/build/ninja.h \
	src/scan/build/trace.c \
	src/scan/build/trace.h \
	src/scan/gpu/devices.c \
	src/scan/gpu/devices.h \
	src/scan/gpu/devices_query.c \
	src/scan/gpu/driver.c \
	src/scan/gpu/driver.h \
	src/scan/gpu/target.c \
	src/scan/gpu/target.h \
	src/scan/installs/compiler.c \
	src/scan/installs/compiler.h \
	src/scan/installs/conda_envs.c \
	src/scan/installs/conda_envs.h \
	src/scan/installs/conda_envs_rc.c \
	src/scan/installs/copies.c \
	src/scan/installs/copies.h \
	src/scan/installs/find_cudnns.c \
	src/scan/installs/find_cudnns.h \
	src/scan/installs/find_toolkits.c \
	src/scan/installs/find_toolkits.h \
	src/scan/installs/install_variables.c \
	src/scan/installs/install_variables.h \
	src/scan/installs/layout.c \
	src/scan/installs/layout.h \
	src/scan/installs/library_facts.c \
	src/scan/installs/library_facts.h \
	src/scan/installs/look.c \
	src/scan/installs/look.h \
	src/scan/installs/owner.c \
	src/scan/installs/owner.h \
	src/scan/installs/picks.c \
	src/scan/installs/picks.h \
	src/scan/installs/scan.h \
	src/scan/installs/sources.c \
	src/scan/installs/sources.h \
	src/scan/installs/trust.c \
	src/scan/installs/trust.h \
	src/scan/inventory.c \
	src/scan/inventory.h \
	src/scan/modules/modulefile.c \
	src/scan/modules/modulefile.h \
	src/scan/modules/modulefile_lua.c \
	src/scan/modules/modulefile_tcl.c \
	src/scan/modules/modules.c \
	src/scan/modules/modules.h \
	src/scan/python/contents.c \
	src/scan/python/contents.h \
	src/scan/python/extension.c \
	src/scan/python/extension.h \
	src/scan/python/imports.c \
	src/scan/python/imports.h \
	src/scan/python/metadata.c \
	src/scan/python/metadata.h \
	src/scan/python/package_files.c \
	src/scan/python/package_files.h \
	src/scan/python/python.c \
	src/scan/python/python.h \
	src/scan/python/python_interpreters.c \
	src/scan/python/python_syspath.c \
	src/scan/python/records.c \
	src/scan/python/records.h \
	src/select/candidate.c \
	src/select/candidate.h \
	src/select/candidate_nvcc.c \
	src/select/need.c \
	src/select/need.h \
	src/select/rank.c \
	src/select/rank.h \
	src/select/request.c \
	src/select/request.h \
	src/select/select.c \
	src/select/select.h \
	src/select/stack.c \
	src/select/stack.h \
	src/select/stack_arrange.c \
	src/select/with.c \
	src/select/with.h \
	src/theano/choice.c \
	src/theano/choice.h \
	src/theano/gpuarray.c \
	src/theano/gpuarray.h \
	src/theano/merge.c \
	src/theano/merge.h \
	src/theano/merge_cache.c \
	src/theano/rc.c \
	src/theano/rc.h \
	src/theano/rc_crosscheck.c \
	src/theano/rc_plan.c \
	src/theano/rc_plan.h \
	src/theano/rc_review.c \
	src/theano/rc_review.h \
	src/theano/release.c \
	src/theano/release.h \
	src/theano/tables.c \
	src/theano/tables.h \
	src/theano/theano_build.c \
	src/theano/theano_build.h \
	src/theano/theano_rule.c \
	src/theano/theano_rule.h

assets = \
	data/builds.cfg \
	data/compilers.cfg \
	data/components.cfg \
	data/containers.cfg \
	data/cuda.cfg \
	data/cudnn.cfg \
	data/findings.cfg \
	data/gpus.cfg \
	data/products.cfg \
	data/python.cfg \
	data/releases.txt \
	data/signatures.cfg \
	data/signatures/architectures.cfg \
	data/signatures/builds.cfg \
	data/signatures/compilers.cfg \
	data/signatures/containers.cfg \
	data/signatures/cpu.cfg \
	data/signatures/cudnn.cfg \
	data/signatures/driver.cfg \
	data/signatures/extensions.cfg \
	data/signatures/guesses.cfg \
	data/signatures/host.cfg \
	data/signatures/installers.cfg \
	data/signatures/kernel.cfg \
	data/signatures/loader.cfg \
	data/signatures/lookalikes.cfg \
	data/signatures/plugins.cfg \
	data/signatures/settings.cfg \
	data/situations.cfg \
	data/symbols.cfg \
	data/theano.cfg \
	templates/activate.sh \
	templates/cache.cmake \
	templates/cudacfg.conf \
	templates/cudnn-env.pc \
	templates/deactivate.sh \
	templates/env.fish \
	templates/env.sh \
	templates/flags.mk \
	templates/framework.py \
	templates/import.py \
	templates/kernel.cu \
	templates/modulefile \
	templates/native.ini \
	templates/nvcc.profile \
	templates/pip.sh \
	templates/probe.c \
	templates/sdist.py

tracer_sources = src/tracer/tracer.c src/tracer/tracer.h src/tracer/tracer_launch.c

# It is loaded into other programs and defines open(), so it cannot have a sanitizer or glibc's variants of open().
# Without libc's symbol versions, it also loads into a container's programs, whose glibc may be older.
tracer.so: $(tracer_sources) Makefile
	$(AM_V_CCLD)$(CC) -D_GNU_SOURCE -I$(srcdir)/src $(AM_CFLAGS) $(CFLAGS) -U_FORTIFY_SOURCE -Wp,-U_FORTIFY_SOURCE \
		-fno-sanitize=all -fPIC -fvisibility=hidden -shared -s -o $@ $(srcdir)/src/tracer/*.c \
		-nostdlib -Wl,--no-as-needed -l:libdl.so.2 -lgcc

assets.c: $(assets) tracer.so build-aux/embed Makefile
	$(AM_V_GEN)$(SHELL) $(srcdir)/build-aux/embed $(srcdir) $(assets) tracer.so >$@.new && mv $@.new $@

dist_man_MANS = man/cudacfg.1 man/cudacfg.conf.5

aclocaldir = $(datadir)/aclocal
dist_aclocal_DATA = m4/cudacfg.m4

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completions/cudacfg.bash
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = completions/_cudacfg
fishcompletiondir = $(datadir)/fish/vendor_completions.d
dist_fishcompletion_DATA = completions/cudacfg.fish

# The slowest come first, so that a parallel run does not end waiting for one of them.
bats_tests = \
	tests/undo.bats \
	tests/pip.bats \
	tests/verify.bats \
	tests/imports.bats \
	tests/containers.bats \
	tests/images.bats \
	tests/cures.bats \
	tests/projects.bats \
	tests/package.bats \
	tests/environments.bats \
	tests/advise.bats \
	tests/apply.bats \
	tests/arm.bats \
	tests/built.bats \
	tests/check.bats \
	tests/cli.bats \
	tests/compat.bats \
	tests/compilers.bats \
	tests/consumers.bats \
	tests/detect.bats \
	tests/diff.bats \
	tests/edges.bats \
	tests/explain.bats \
	tests/explain_facts.bats \
	tests/fatbins.bats \
	tests/faults.bats \
	tests/fixes.bats \
	tests/gate.bats \
	tests/gpucode.bats \
	tests/growth.bats \
	tests/layers.bats \
	tests/layouts.bats \
	tests/limits.bats \
	tests/locks.bats \
	tests/logs.bats \
	tests/machines.bats \
	tests/manual.bats \
	tests/mounts.bats \
	tests/prefix.bats \
	tests/property.bats \
	tests/pythons.bats \
	tests/resolve.bats \
	tests/repairs.bats \
	tests/constraints.bats \
	tests/screens.bats \
	tests/select.bats \
	tests/shared.bats \
	tests/subjects.bats \
	tests/target.bats \
	tests/theano.bats \
	tests/trust.bats \
	tests/watch.bats \
	tests/whole.bats \
	tests/write.bats

TESTS = $(bats_tests)
TEST_EXTENSIONS = .bats
AM_TESTS_ENVIRONMENT = CUDACFG='$(abs_builddir)/cudacfg'; export CUDACFG;
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_DRIVER = $(LOG_DRIVER)
BATS_LOG_COMPILER = bats --tap

check_PROGRAMS = tests/unit/image_files tests/unit/requirements
tests_unit_image_files_LDADD = $(cudacfg_LDADD)
tests_unit_requirements_LDADD = $(cudacfg_LDADD)

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/unit
TESTS += tests/unit/unit
tests_unit_unit_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_unit_unit_LDADD = $(cudacfg_LDADD) $(CMOCKA_LIBS)
endif

# Built by tests/fuzz/run, with clang.
EXTRA_PROGRAMS = tests/fuzz/fuzz
tests_fuzz_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_fuzz_LDADD = $(cudacfg_LDADD)

check-gpu: cudacfg
	$(SHELL) $(srcdir)/tests/check-gpu ./cudacfg

# The packages. Each is built below packages/, from a copy of the source that has not been configured.
# ARCH=aarch64 cross-builds the wheel and the tarball.
ARCH = $(host_cpu)
portable_dir = packages/$(ARCH)
tarball = $(PACKAGE)-$(VERSION)-linux-$(ARCH)

portable:
	$(MKDIR_P) $(portable_dir)
	$(MAKE) -s distdir distdir=$(portable_dir)/source
	MAKE='$(MAKE)' $(portable_dir)/source/packaging/portable $(ARCH) $(portable_dir) --enable-werror=$(enable_werror)

# pip before 20.3 knows only the first name of this platform.
wheel: portable
	$(portable_dir)/tools/bin/python -I $(srcdir)/packaging/cudacfg_wheel.py $(portable_dir)/root \
		manylinux2014_$(ARCH) manylinux_2_17_$(ARCH)

tarball: portable
	tar --create --gzip --file $(tarball).tar.gz --owner=0 --group=0 --mode=go=u-w --sort=name \
		--directory $(portable_dir) --transform 's/^root/$(tarball)/' root

deb:
	$(MKDIR_P) packages/deb
	$(MAKE) -s distdir distdir=packages/deb/source
	$(srcdir)/packaging/deb packages/deb $(VERSION)

# All that check-gpu needs on a machine without a network. STACK=DIR adds a toolkit with its cuDNN.
gpu-kit: portable
	rm -rf gpu-kit && mkdir gpu-kit
	cp $(portable_dir)/root/bin/cudacfg $(srcdir)/tests/check-gpu gpu-kit
	test -z "$(STACK)" || cp -a "$(STACK)/." gpu-kit/stack

# The manual keeps its layout, so that the links between its pages work where it is installed.
dist_doc_DATA = CHANGELOG.md README.md

# The source is not installed, so links to it become text.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)/docs'
	for page in $(srcdir)/docs/*.md; do \
		sed -E 's#\[([^]]*)\]\(\.\./([[:lower:]][^)]*)\)#\1 (\2 in the source)#g' "$$page" \
			>"$(DESTDIR)$(docdir)/docs/$${page##*/}" && chmod 644 "$(DESTDIR)$(docdir)/docs/$${page##*/}" || exit; \
	done

uninstall-local:
	for page in $(srcdir)/docs/*.md; do rm -f "$(DESTDIR)$(docdir)/docs/$${page##*/}"; done

# pip leaves Python's cache of the build backend there.
dist-hook:
	rm -rf '$(distdir)/packaging/__pycache__'

install-data-hook:
	@test -n "$(DESTDIR)" || printf '\n%s\n\n    %s\n\n' \
		'cudacfg is installed. To make `pkg-config cudnn-env` work, run:' '$(bindir)/cudacfg write --pkg-config'

bench: cudacfg
	python3 $(srcdir)/bench/bench.py ./cudacfg

clean-local:
	rm -rf gpu-kit packages $(PACKAGE)-*.whl $(PACKAGE)-*-linux-*.tar.gz $(PACKAGE)_*.deb

.PHONY: check-gpu portable wheel tarball deb gpu-kit bench

CLEANFILES = assets.c tracer.so $(EXTRA_PROGRAMS)
EXTRA_DIST = $(assets) $(tracer_sources) $(bats_tests) LICENSE pyproject.toml bench/bench.py bench/packages.txt bench/projects.tsv bench/unseen.tsv bootstrap build-aux/embed \
	docs examples packaging recipe tools tests/build_property.py tests/check-gpu tests/fuzz/cases tests/fuzz/run \
	tests/helpers.bash tests/index.bash tests/loader_property.py tests/logs tests/make-installs tests/rc_property.py \
	tests/env_property.py tests/machines tests/machines.bash tests/builds.bash tests/packages.bash tests/projects \
	tests/images.bash tests/image_property.py tests/mutate tests/released tests/requirement_property.py tests/slow tests/support
