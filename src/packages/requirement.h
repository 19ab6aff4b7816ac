/*
 * A requirement names a package and the versions of it that will do. It is read from PEP 508's
 * syntax here, or from conda's in matchspec.h. tests/requirement_property.py holds both readers to
 * Python's `packaging` and to conda.
 */
#ifndef CUDACFG_REQUIREMENT_H
#define CUDACFG_REQUIREMENT_H

#include "base/list.h"

/* The characters of a package's name. */
#define PACKAGE_NAME_CHARACTERS ALPHANUMERICS "._-"

/* What one release of a package asks of another package. */
struct claim {
	const char *name, *version;
	const char *spec;
};

LIST_OF(claim_list, struct claim);

/* Where an installer gets a package, as far as a project's file or a resolver has told. */
struct origin {
	const char *index;      /* or conda's channel; NULL for the usual ones */
	const char *file;       /* the name or the address of its wheel or archive; or NULL */
	bool is_source;         /* it has no wheel for the target */
	struct strlist depends; /* the names of the packages that it needs */
	/* It is a source whose dependencies were found, and resolved with the rest. */
	bool states_depends;
	struct claim_list claims; /* of the other packages that uv has chosen, on this one */
};

struct requirement {
	const char *name;    /* as package_name_tidy() gives it */
	const char *spec;    /* the versions, in the form of spec.h; "" for any */
	const char *written; /* the name as it was written; NULL if cudacfg made the requirement */
	struct strlist extras; /* tidied like names */
	const char *url;       /* that follows an @, or NULL */
	const char *marker;    /* that follows a semicolon, or NULL; see marker.h */
	const char *build;     /* conda's build string, "" for any; NULL if it is not conda's */
	const char *tag;       /* in a list, the "cu126" of +cu126, which the spec then lacks */
	bool is_optional;      /* it limits the package's versions, but does not install it */
	const char *place;     /* "FILE:LINE" or "FILE", if a listing has it from there */
	struct origin origin;
};

LIST_OF(requirement_list, struct requirement);

/* The name that the text starts with, as it is written; "" if there is none. */
const char *package_name_at(const char *text);

/* In lower case, with one underscore for each run of hyphens, underscores and dots. */
const char *package_name_tidy(const char *name);

/* NULL if the text is no requirement of PEP 508. The marker is not read. */
struct requirement *requirement_parse(const char *text);

void requirement_add(struct requirement_list *list, const char *name, const char *spec);

/* As an installer takes it: "nvidia-nccl-cu12==2.20.5". */
const char *requirement_text(const struct requirement *requirement);

bool requirement_allows(const struct requirement *requirement, const char *version);

/* The first for a package of that name, spelt in any way; or NULL. */
const struct requirement *requirement_on(struct requirement_list requirements, const char *name);

/* A requirement on that name that refuses the version, unless another allows it; or NULL. */
const struct requirement *requirement_broken(struct requirement_list requirements, const char *name,
                                             const char *version);

/* A spec for what all of the requirements on that name allow; NULL if there is none. */
const char *requirements_spec(struct requirement_list requirements, const char *name);

#endif
