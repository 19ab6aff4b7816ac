#!/usr/bin/env bats
# Seeded property tests, in which the real tools are the judges.
load helpers

SEED=${CUDACFG_TEST_SEED:-1}
[[ ${CUDACFG_TEST_SLOW-} ]] && CASES=150 || CASES=40

@test "why predicts what glibc maps" {
	need python3 bwrap ldconfig
	[[ $(uname -m) == x86_64 ]] || missing x86-64
	ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0 python3 "$SOURCE/tests/loader_property.py" "$SEED" "$CASES"
}

@test "detect predicts cc -H and ld --trace" {
	need python3 bwrap
	isolated python3 "$SOURCE/tests/build_property.py" "$SEED" "$CASES"
}

@test "requirements, markers and wheel tags agree with packaging and with conda" {
	need "$PARSERS"
	[[ -x ${CUDACFG%/*}/tests/unit/requirements ]] || missing "the programs of make check"
	"$PARSERS/bin/python" "$SOURCE/tests/requirement_property.py" "$SEED" $((100 * CASES)) "${CUDACFG%/*}/tests/unit/requirements"
}

@test "the rc merge agrees with configparser" {
	need python3
	fake_stack "$R/usr/local/cuda" 10.2 7.6.5
	python3 "$SOURCE/tests/rc_property.py" "$SEED" $((4 * CASES)) "$R"
}

@test "check predicts what real environments do when they are imported" {
	need python3 bwrap "$TORCH216_EXT" "$TORCH241_EXT" "$TF_JAX" "$SPARES" "$CU118" "$CU120" "$CU129" "$CU130"
	VARIANT=$(mktemp -d "$INSTALLS/variant.XXXXXX")
	cd "$VARIANT"
	isolated python3 "$SOURCE/tests/env_property.py" "$SEED" "${CUDACFG_TEST_ENVIRONMENTS:-4}" "$INSTALLS"
}
