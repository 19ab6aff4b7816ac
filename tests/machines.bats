#!/usr/bin/env bats
# What GPU machines show, replayed. Only the driver's answers come from a stand-in.
load helpers
load machines

LIBCUDA=/usr/lib/x86_64-linux-gnu/libcuda.so.1

# with_stack MACHINE [CUDA CUDNN]
with_stack() {
	need bwrap
	machine "$1"
	fake_stack "$R/usr/local/cuda" "${2:-12.2}" "${3:-9.1.0}"
}

@test "every machine is healthy, and is judged for the GPUs that its driver lists" {
	for file in "$SOURCE"/tests/machines/*; do
		echo "$file"
		with_stack "$file"
		expect 0 on_machine check --json --strict ${SEES:+--require gpu}
		sees "$SEES"
		verdicts build:true
		expect 0 cudacfg check --strict --root "$R" ${SEES:+--require gpu}
	done
}

@test "the driver is asked only where the files leave a doubt" {
	while read -r name asked settings; do
		with_stack "$name"
		# shellcheck disable=SC2086
		expect 0 on_machine $settings detect
		equal "$name $(if [[ -e $R/asked ]]; then echo yes; else echo no; fi)" "$name $asked"
	done <<-END
		container no
		slurm-job no
		slurm-cpu-job no
		login-node no
		workstation no
		workstation no CUDA_VISIBLE_DEVICES=1 CUDA_DEVICE_ORDER=PCI_BUS_ID
		workstation no CUDA_VISIBLE_DEVICES=GPU-00000001
		workstation yes CUDA_VISIBLE_DEVICES=0
		cold-start yes
		mig yes
		gvisor yes
	END
}

@test "a libcuda that someone else could have put there is not run" {
	for open in usr/local/nvidia usr/local/nvidia/lib64/libcuda.so.550.54.14; do
		with_stack gvisor
		chmod o+w "$R/$open"
		expect 0 on_machine check --json --require gpu
		verdicts build:null
		[[ ! -e $R/asked ]]
	done
	with_stack gvisor
	mv "$R/usr/local/nvidia" "$R/clone"
	MACHINE_CWD=/clone expect 0 on_machine LD_LIBRARY_PATH=lib64 check
	[[ ! -e $R/asked ]]
	if ((EUID == 0)); then
		chown 1000 "$R/clone"
		expect 0 on_machine LD_LIBRARY_PATH=/clone/lib64 check
		[[ ! -e $R/asked ]]
	fi
}

@test "a slow driver gets its time, and one that hangs, crashes or fails is reported" {
	with_stack wsl-container
	expect 0 on_machine DRIVER_FAULT=slow check --json
	sees sm_89
	json '.driver | .kind, .cuda_version' "wsl 12.4"
	says "waiting up to 60 s for the driver"
	while read -r fault message; do
		[[ $fault != hang || ${CUDACFG_TEST_SLOW-} ]] || continue
		expect 1 on_machine DRIVER_FAULT="$fault" check --json
		faults error:driver-not-ready
		says "$message"
	done <<-END
		hang timed out after 60 s
		crash killed by signal 6
		802 cuInit failed with error 802
	END
}

@test "a container without a GPU passes, unless one is required" {
	with_stack image-build 13.0 9.19.0
	for _ in as-it-is with-a-libcuda-of-its-own; do
		expect 0 on_machine check --json --strict
		json '.target.driver, .gpus[].access' "null not-granted"
		expect 1 on_machine check --json --require gpu
		faults error:container-no-gpu
		real_driver "$LIBCUDA" 535
	done
	with_stack image-build
	rm "$R/proc/self/mountinfo"
	expect 1 cudacfg check --json --root "$R" --require gpu
	faults error:container-no-gpu
	# The same files on the host itself are a driver without its library.
	touch "$R/dev/kmsg"
	expect 1 on_machine check --json
	faults error:libcuda-not-found
}

@test "verify exits 77 without a GPU, whatever real libcuda is there" {
	need bwrap "$CU130"
	for name in image-build login-node slurm-cpu-job; do
		machine "$name"
		if [[ $name == slurm-cpu-job ]]; then
			kernel_module 535.261.03
		else
			expect 77 with_proc_of_machine cudacfg verify --cuda "$CU130"
		fi
		real_driver /real/libcuda.so.1 535
		expect 77 with_proc_of_machine LD_LIBRARY_PATH="$R/real" cudacfg verify --cuda "$CU130" --json
		faults ""
	done
}

@test "cuda-compat in the system's folder is judged by its note" {
	with_stack container 13.0 9.19.0
	real_driver "$LIBCUDA" 535
	kernel_module 535.261.03
	expect 1 on_machine check --json
	faults error:driver-too-old
	real_driver "$LIBCUDA" 595
	for _ in beside-the-hosts alone; do
		expect 0 on_machine check --json --strict --require gpu
		json '.driver | .kind, .version, .cuda_version' "compat 595.45.04 13.2"
		rm -f "$R${LIBCUDA%1}"535.*
	done
	kernel_module 550.54.14
	expect 1 on_machine check --json
	faults error:driver-kernel-mismatch error:driver-too-old
	says "it runs only on the drivers 535, 570, 580, 590, 595"
	real_driver /usr/local/cuda/compat/libcuda.so.1 595
	expect 1 on_machine LD_LIBRARY_PATH=/usr/local/cuda/compat check --json
	json '.findings[0].id' wrong-libcuda
	kernel_module 535.261.03
	sed -i 's/NVIDIA H100.*/NVIDIA TITAN RTX/' "$R"/proc/driver/nvidia/gpus/*/information
	expect 1 on_machine check --json
	says "cuda-compat, which does not support the NVIDIA TITAN RTX"
}

@test "the same library after an upgrade without a restart is still a mismatch" {
	with_stack slurm-job
	kernel_module 580.95.05
	real_driver "$LIBCUDA" 595
	fake "$R/usr/lib/x86_64-linux-gnu/libnvidia-ml.so.595.45.04"
	ln -s libnvidia-ml.so.595.45.04 "$R/usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1"
	expect 1 on_machine check --json
	faults error:driver-kernel-mismatch
}

@test "a Slurm job is judged for its own GPU, and a CPU job has none" {
	with_stack slurm-job 12.9 9.19.0
	expect 0 on_machine check --json --strict
	json '.selected.arch[], (.gpus[] | .access, .index)' "sm_80 denied null visible 0"
	with_stack slurm-cpu-job 12.9 9.19.0
	expect 0 on_machine check --strict
	expect 1 on_machine check --json --require gpu
	faults error:gpu-hidden
	says --gres=gpu:1
}

@test "an old display card is left out of the stack, with a warning whose fix cures" {
	with_stack workstation 13.0 9.19.0
	expect 0 on_machine check --json
	json '.selected.arch[], .gpus[].index' "sm_89 1 0"
	faults warning:gpu-arch-unsupported
	says "leaves out the NVIDIA GeForce GT 1030 (sm_61)"
	expect 0 on_machine detect
	says "will work on the NVIDIA GeForce RTX 4090 (sm_89) with"
	expect 0 on_machine check --json
	apply_fixes
	expect 0 on_machine CUDA_DEVICE_ORDER="$CUDA_DEVICE_ORDER" CUDA_VISIBLE_DEVICES="$CUDA_VISIBLE_DEVICES" check --json --strict
	sees sm_89
	expect 1 on_machine check --gpu 'GT 1030,RTX 4090'
	fake_stack "$R/usr/local/cuda-12.9" 12.9 9.10.2
	expect 0 on_machine check --json
	json '.selected.arch[]' "sm_61 sm_89"
}

# rename_gpus FIRST SECOND: those of the workstation, which are then known by their names.
rename_gpus() {
	rm -r "$R/sys/bus"
	sed -i "s/NVIDIA GeForce GT 1030/$1/; s/NVIDIA GeForce RTX 4090/$2/" "$R"/proc/driver/nvidia/gpus/*/information
}

@test "a compute card is not given up for a newer display card, nor for any card without a doubt" {
	with_stack workstation 13.0 9.19.0
	rename_gpus "NVIDIA T400" "Tesla V100-PCIE-32GB"
	expect 1 on_machine check --json
	verdicts build:false
	sees sm_70 sm_75
	says cuda-version=12.9
	fake_stack "$R/usr/local/cuda-12.9" 12.9 9.10.2
	expect 0 on_machine check --json
	json '.selected.arch[]' "sm_70 sm_75"

	with_stack workstation 13.0 9.19.0
	rename_gpus "NVIDIA GeForce RTX 2060" "Tesla V100-PCIE-32GB"
	expect 0 on_machine check --json
	verdicts build:null
	expect 0 on_machine detect
	says "may not work on the Tesla V100-PCIE-32GB (sm_70) with"
}

@test "explain confirms a hidden GPU only where the machine shows that" {
	machine workstation
	expect 0 on_machine explain --json <<<"RuntimeError: No CUDA GPUs are available"
	json '.causes[0] | .id, .confirmed' "gpu-hidden null"
	for mask in '' 7; do
		# The stand-in reads no mask, so it is told to list nothing.
		GPUS='' expect 0 on_machine CUDA_VISIBLE_DEVICES="$mask" explain --json <<<"RuntimeError: No CUDA GPUs are available"
		json '.causes[0] | .id, .confirmed, .steps[0].variable' "gpu-hidden true CUDA_VISIBLE_DEVICES"
	done
	expect 0 on_machine explain --json <<<"NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus."
	json '.causes[] | .id, .confirmed' "driver-not-ready null"
}

@test "a container that has lost its GPU, or lacks a node, is at fault" {
	with_stack container
	chmod 0 "$R"/dev/nvidia*
	expect 1 on_machine check --json --require gpu
	faults error:container-no-gpu
	says "start the container again"
	expect 0 on_machine explain --json <<<"Failed to initialize NVML: Unknown Error"
	json '.causes[0] | .id, .confirmed' "container-no-gpu true"
	expect 1 on_machine check --strict
	for node in nvidiactl nvidia-uvm; do
		with_stack container
		rm "$R/dev/$node"
		expect 1 on_machine check --require gpu
	done
	says "this container has no /dev/nvidia-uvm"
}

@test "PyTorch beside an old display card fails only if that card comes first" {
	need bwrap "$TORCH216"
	machine workstation
	export LD_LIBRARY_PATH=$R/usr/lib/x86_64-linux-gnu
	expect 0 with_proc_of_machine cudacfg check --json --python "$TORCH216"
	faults warning:gpu-arch-unsupported
	expect 1 with_proc_of_machine CUDA_DEVICE_ORDER=PCI_BUS_ID cudacfg check --json --python "$TORCH216"
	apply_fixes
	expect 0 with_proc_of_machine CUDA_VISIBLE_DEVICES="$CUDA_VISIBLE_DEVICES" cudacfg check --strict --python "$TORCH216"
	expect 1 with_proc_of_machine CUDA_VISIBLE_DEVICES= cudacfg check --json --python "$TORCH216"
	faults error:gpu-hidden
}

@test "the real PyTorch is healthy with a real driver, and is not held to a login node's" {
	while read -r name driver module env; do
		in_this_run "$env" || continue
		need bwrap "$env"
		machine "$name"
		[[ $module == - ]] || kernel_module "$module"
		real_driver /real/libcuda.so.1 "$driver"
		expect 0 with_proc_of_machine LD_LIBRARY_PATH="$R/real" cudacfg check --json --strict --python "$env"
		verdicts PyTorch:true
	done <<-END
		container 535 535.261.03 $TORCH241
		container 535 535.261.03 $TORCH_CONDA
		container 595 595.45.04 $TORCH216
		container 595 535.261.03 $TORCH216
		login-node 535 - $TORCH216
	END
}

@test "the mask is read as CUDA reads it" {
	with_stack workstation
	chmod o+w "$R/usr/lib"
	while IFS='|' read -r mask order wanted verdict; do
		expect 0 on_machine CUDA_VISIBLE_DEVICES="$mask" CUDA_DEVICE_ORDER="$order" check --json
		sees "$wanted"
		verdicts "build:$verdict"
	done <<-END
		0|PCI_BUS_ID|sm_61|true
		1,0|PCI_BUS_ID|sm_89 sm_61|true
		1,-1,0|PCI_BUS_ID|sm_89|true
		0-1|PCI_BUS_ID|sm_61|true
		+1, 0|PCI_BUS_ID|sm_89 sm_61|true
		1,0,1|PCI_BUS_ID||true
		GPU-00000000||sm_61|true
		GPU-0000000|||true
		0||sm_89|null
	END
}

@test "a mask that hides every GPU says where it was set" {
	with_stack workstation
	put "$R/root/.bashrc" "alias ll='ls -l'" "export CUDA_VISIBLE_DEVICES=2"
	expect 1 on_machine CUDA_VISIBLE_DEVICES=2 CUDA_DEVICE_ORDER=PCI_BUS_ID check --json --require gpu
	faults error:gpu-hidden
	says "/root/.bashrc:2"
	json '.findings[0].fix' "unset CUDA_VISIBLE_DEVICES"
	for mask in '' -1 all NoDevFiles; do
		expect 0 on_machine CUDA_VISIBLE_DEVICES="$mask" check --json
		faults warning:gpu-hidden
		says "no start-up file sets it"
	done
	put "$R/env/conda-meta/state" '{"env_vars": {"CUDA_VISIBLE_DEVICES": "-1"}}'
	expect 77 on_machine CONDA_PREFIX=/env CUDA_VISIBLE_DEVICES=-1 check --json
	says "/env/conda-meta/state, by conda env config vars"
}

@test "a login node's libcuda limits no build, but a GPU without its module is a fault" {
	with_stack login-node 12.9 9.10.2
	expect 0 on_machine flags --nvcc --arch sm_90
	says -arch=sm_90
	on_machine detect --json >login.json
	expect 0 cudacfg check --root "$R" --target login.json --arch sm_90
	put "$R/sys/bus/pci/devices/0000:17:00.0/vendor" 0x10de
	put "$R/sys/bus/pci/devices/0000:17:00.0/class" 0x030200
	put "$R/sys/bus/pci/devices/0000:17:00.0/device" 0x1eb8
	expect 1 on_machine check --json
	json '.findings[0].id' driver-not-ready
	says "kernel module is not loaded"
}

@test "the host of NVSwitches does need its Fabric Manager" {
	with_stack nvswitch-pod
	sed -i 's/- tmpfs/- devtmpfs/' "$R/proc/self/mountinfo"
	expect 0 on_machine check --json
	faults warning:driver-not-ready
}

@test "Jetson's GPU and a nameless one are known without the driver" {
	with_stack jetson-orin 12.6 9.3.0
	scan
	json '.selected.arch[]' sm_87
	with_stack cold-start
	scan
	sees sm_89 sm_75
}

@test "real toolkits on GPUs that they do not fit" {
	need bwrap "$CU120" "$CU129" "$CU130"
	on_gpu() {
		machine container
		fake_driver "$1"
		sed -i "s/NVIDIA H100.*/$2/" "$R"/proc/driver/nvidia/gpus/*3b*/information
		with_proc_of_machine LD_LIBRARY_PATH="$R/usr/lib/x86_64-linux-gnu" cudacfg check --json --strict "${@:3}"
	}
	expect 1 on_gpu 580.95.05 "NVIDIA GeForce RTX 5090" --cuda "$CU129" --cudnn "$CU120"
	faults error:gpu-arch-unsupported
	says "it runs on no GPU after sm_90"
	expect 0 on_gpu 580.95.05 "NVIDIA GeForce RTX 5090" --cuda "$CU129"
	expect 1 on_gpu 550.54.14 "NVIDIA H100" --cuda "$CU129" --arch sm_80
	faults warning:driver-too-old
	expect 0 on_gpu 550.54.14 "NVIDIA H100" --cuda "$CU129" --arch sm_80,sm_90
	expect 0 on_gpu 575.57.08 "NVIDIA H100" --cuda "$CU129" --arch sm_80
	expect 1 on_gpu 580.95.05 "Tesla V100-SXM2-16GB" --cuda "$CU130"
	says "it cannot target sm_70 (Tesla V100-SXM2-16GB), which needs CUDA >=9,<13"
}

@test "no GPU gets Tegra's code" {
	with_stack workstation 11.7 8.5.0
	expect 0 on_machine CUDA_VISIBLE_DEVICES=GPU-00000001 check --json --strict
	json '.selected.arch[]' sm_86
}
