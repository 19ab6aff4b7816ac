#!/usr/bin/env bats
# Which GPU code runs where, on generated files. tests/gpucode.bats holds the reader to real ones.
load helpers

fatbin() {
	need python3
	python3 "$SOURCE/tests/support/fatbin.py" code.fatbin "$@"
}

# verdicts_are: reads lines of PARTS|ARCH|DRIVER|OK|FINDINGS.
verdicts_are() {
	local parts arch driver ok wanted
	while IFS='|' read -r parts arch driver ok wanted; do
		read -ra parts <<<"$parts"
		fatbin "${parts[@]}"
		output=$(cudacfg why --json code.fatbin --arch "$arch" --driver "$driver") || [[ $? == 1 || $? == 77 ]]
		json '.consumers[0].ok' "$ok" || fail "for ${parts[*]} on $arch with $driver"
		faults "$wanted" || fail "for ${parts[*]} on $arch with $driver"
	done
}

@test "each entry is listed with its suffix, and those of every part are the common ones" {
	fatbin sm_80,sm_90a,sm_100f,compute_90:8.4 stub sm_80,sm_90,sm_100f,compute_80
	expect 0 cudacfg why --json code.fatbin
	json '.gpu_code | .cubin[], .ptx[]' "sm_80 sm_90 sm_90a sm_100f sm_80 sm_90"
	json '.gpu_code.common | .cubin[], .ptx[]' "sm_80 sm_100f"
	json .built_for.ptx_needs 12.4
}

@test "a cubin runs within its generation, an a on its own chip, and an f in its family" {
	verdicts_are <<-END
		sm_80|80|580|true|
		sm_80|89|580|true|
		sm_86|80|580|false|error:gpu-arch-unsupported
		sm_80|90|580|false|error:gpu-arch-unsupported
		sm_90a|90|580|true|
		sm_100|103|580|true|
		sm_100a|103|580|false|error:gpu-arch-unsupported
		sm_100f|103|580|true|
		compute_90a|100|580|false|error:gpu-arch-unsupported
		compute_100f|120|580|false|error:gpu-arch-unsupported
		compute_90|89|580|false|error:gpu-arch-unsupported
		sm_87|89|580|false|error:gpu-arch-unsupported
		sm_80 stub|52|535|false|error:gpu-arch-unsupported
	END
}

@test "PTX and zstd need their driver, and no newer one" {
	verdicts_are <<-END
		compute_80:8.2|80|535|true|warning:gpu-arch-unsupported
		compute_80:8.3|80|535|false|error:driver-too-old
		compute_80:8.3,compute_80:8.2|80|535|true|warning:gpu-arch-unsupported
		compute_80:8.3,sm_80|80|535|true|
		sm_80+zstd|80|550|true|
		sm_80+zstd|80|545|false|error:driver-too-old
		compute_80:99.0|80|999|null|
	END
}

@test "code counts if one part in ten has it" {
	verdicts_are <<-END
		9*sm_80 sm_80,sm_120|120|580|null|
		10*sm_80 sm_80,sm_120|120|580|null|warning:gpu-code-unknown
		3*sm_80,sm_120|120|580|true|
	END
}

@test "a file that is cut short, or has an entry for no GPU, cannot be told" {
	fatbin sm_80 sm_80
	truncate -s -1 code.fatbin
	expect 0 cudacfg why --json code.fatbin
	json .gpu_code null
	for sm in 9 1000; do
		fatbin "sm_$sm"
		expect 0 cudacfg why --json code.fatbin
		json .gpu_code null
	done
}

# object NAME SECTION: an object file with code.fatbin in that section.
object() {
	printf '.section %s,"a"\n.incbin "code.fatbin"\n.section .note.GNU-stack\n' "$2" | cc -c -x assembler - -o "$1"
}

@test "objects, archives and libraries are read by their sections" {
	fatbin sm_80,sm_90a
	object a.o .nv_fatbin
	fatbin sm_86
	object b.o __nv_relfatbin
	ar rc both.a a.o b.o
	cc -shared -nostdlib a.o b.o -o libboth.so
	while read -r file wanted; do
		expect 0 cudacfg why --json --no-deps "$file"
		json '.gpu_code.cubin[]' "$wanted"
	done <<-END
		a.o sm_80 sm_90a
		b.o sm_86
		both.a sm_80 sm_86 sm_90a
		libboth.so sm_80 sm_90a
	END
	truncate -s -200 both.a
	expect 0 cudacfg why --json both.a
	json .gpu_code null
}

@test "code outside the usual section leaves the answer open, if it could serve the GPU" {
	fatbin sm_80
	object usual.o .nv_fatbin
	fatbin sm_90
	object hidden.o .rodata
	cc -shared -nostdlib usual.o hidden.o -o libboth.so
	cc -shared -nostdlib hidden.o -o libhidden.so
	while read -r file arch ok; do
		output=$(cudacfg why --json "$file" --arch "$arch") || [[ $? == 1 || $? == 77 ]]
		json '.consumers[0].ok' "$ok"
	done <<-END
		libboth.so 80 true
		libboth.so 90 null
		libboth.so 75 false
		libhidden.so 75 null
	END
}

@test "an entry with a wrong version or size is damage" {
	for place in 18 20 24 31; do
		fatbin sm_80
		printf '\x30' | dd of=code.fatbin bs=1 seek="$place" conv=notrunc status=none
		expect 0 cudacfg why --json code.fatbin
		json .gpu_code null || fail "byte $place"
	done
}
