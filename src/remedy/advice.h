/* Steps that get or mend a stack to build with. None changes what a framework depends on. */
#ifndef CUDACFG_ADVICE_H
#define CUDACFG_ADVICE_H

#include "catalog/arch.h"
#include "remedy/finding.h"
#include "scan/gpu/target.h"

/* What a new stack has to meet, besides the target. Any part may be left out. */
struct stack_wish {
	const char *cuda, *cudnn; /* version specs */
	struct arch_list arches;
	bool needs_nvcc;
	bool no_cudnn;
};

/* The newest CUDA that meets the wish and runs on the target; unknown if there is none. */
struct version cuda_for_target(const struct target *target, struct stack_wish wish);

/* The same if the target's driver were new enough for any. */
struct version cuda_for_gpus(const struct target *target, struct stack_wish wish);

/* A toolkit with its cuDNN. */
struct step_list advice_stack(const struct inventory *inventory, struct stack_wish wish);

/* A sentence for each step back from the newest; and why no stack fits. */
struct strlist stack_reasons(const struct target *target, struct stack_wish wish);
const char *stack_collision(const struct target *target, struct stack_wish wish);

/* A cuDNN for a toolkit that is installed. `spec` may be NULL. */
struct step_list advice_cudnn(const struct inventory *inventory, const char *spec,
                              struct version cuda);

/* What a toolkit lacks for building; or if it cannot be completed, a stack that meets the wish. */
struct step_list advice_build_parts(const struct inventory *inventory,
                                    const struct install *toolkit, struct stack_wish wish);

/* One of a toolkit's own libraries, in the toolkit's release. */
struct step_list advice_component(const struct inventory *inventory, const struct install *toolkit,
                                  const struct component *component);

/* A component with its headers, to go with a toolkit. `spec` may be NULL. */
struct step_list advice_to_build_with(const struct inventory *inventory,
                                      const struct install *toolkit,
                                      const struct component *component, const char *spec);

struct step_list advice_loose_header(const struct inventory *inventory,
                                     const struct install *toolkit,
                                     const struct loose_header *header);

/* An nvcc that the framework of the inventory's Python accepts for its extensions. */
struct step_list advice_nvcc_for(const struct inventory *inventory,
                                 const struct framework *framework);

/* For damaged or missing files: through the packages that list them, if any do. */
struct step_list advice_reinstall(const struct inventory *inventory, struct strlist paths,
                                  const char *what);
struct step_list advice_reinstall_cudnn(const struct inventory *inventory,
                                        const struct cudnn *cudnn);
struct step_list advice_reinstall_toolkit(const struct inventory *inventory,
                                          const struct toolkit *toolkit);

struct step_list advice_compiler(int gcc);

/* For a driver that runs that CUDA on the target's GPUs: as the cure, or as another way. */
struct step *step_update_driver(const struct target *target, struct version cuda);
struct step *step_or_update_driver(const struct target *target, struct version cuda);

/* For a driver that supports that CUDA in full, its PTX too. */
struct step *step_update_driver_in_full(struct version cuda);
/* Makes the step another way than those before it. */
struct step *step_as_alternative(struct step *step);

/* A spec for the cuDNNs of that major, no older than `least`, that run on the target's GPUs. */
const char *cudnn_spec_for(const struct target *target, struct version least, struct version cuda);

/* The link without which -lNAME, or a dlopen() of the bare name, does not find a library. */
struct step *step_link(const char *library, const char *link_name);

/* Makes the finding one about the target's GPUs before that architecture, whose fix hides them. */
void finding_leave_out_gpus(struct finding *finding, const struct inventory *inventory, int sm);

#endif
