#!/usr/bin/env bats
# diff, also through real launchers.
load helpers

# Five images: node3 has another driver and fewer GPUs, and node5 another cuDNN.
cluster() {
	for node in node{1..5}; do
		R=$TMP/$node
		put "$R/etc/hostname" "$node"
		fake_toolkit "$R/usr/local/cuda" 12.4
		[[ $node == node5 ]] && cudnn=8.9.7 || cudnn=9.1.0
		fake_cudnn "$R/usr/local/cuda" "$cudnn" 12.2
		if [[ $node == node3 ]]; then
			fake_driver 535.216.03 "Tesla T4"
		else
			fake_driver 550.54.14 "Tesla T4" "Tesla T4"
		fi
		cudacfg detect --json --root "$R" >"$node.json"
	done
}

shows_the_odd_ones() {
	json '.groups[] | (.nodes | join(",")), ([.differences[].section] | join(","))' "node1,node2,node4  $*"
}

@test "equal machines are one group, and odd ones show only what differs" {
	cluster
	expect 0 cudacfg diff node1.json node2.json
	says "no differences"
	expect 1 cudacfg diff < <(cat node?.json)
	says "node[1-2,4] (3 reports): the reference" "gpus      - 2 x Tesla T4 (sm_75)" "driver    + 535.216.03" "selection + cuDNN 8.9.7"
	never_says "CUDA 12.4 at"
	expect 1 cudacfg diff --json < <(jq -c . node?.json)
	shows_the_odd_ones "node3 driver,gpus node5 installs,selection"
}

@test "srun's labels, interleaved, with a report cut off and a node that sent none" {
	cluster
	head -n 20 node5.json >cut.json
	for task in 1 2 3 4; do
		sed "s/^/ $task: /" "node$task.json" >"task$task"
	done
	{
		echo "srun: job 7 queued and waiting for resources"
		paste -d'\n' task? <(sed 's/^/ 5: /' cut.json)
		echo "16: bash: cudacfg: command not found"
	} >stream
	expect 1 cudacfg diff --json <stream
	shows_the_odd_ones "node3 driver,gpus"
	json '.broken[] | .node, .problem' "node5 its report is cut off task-16 it sent no report: bash: cudacfg: command not found"
}

@test "real pdsh and clush" {
	need pdsh clush
	cluster
	rm -r "$TMP/node5"
	pdsh -R exec -w 'node[1-5]' cudacfg detect --json --root "$TMP/%h" >pdsh.out 2>&1 || true
	clush --nostdin -R exec -w 'node[1-5]' cudacfg detect --json --root "$TMP/%h" >clush.out 2>&1 || true
	for stream in pdsh.out clush.out; do
		expect 1 cudacfg diff --json <"$stream"
		json '(.groups[].nodes | join(",")), .broken[].node' "node1,node2,node4 node3 node5"
		says "cannot use the root"
	done
}

@test "files that are no reports are named, and the rest still compared" {
	cluster
	echo '{"a": 1}' >other.json
	printf '{"schema": 1,\0 oops}' >broken.json
	sed 's/"schema": 1/"schema": 2/' node1.json >later.json
	: >empty.json
	sed 's/$/\r/' node2.json | iconv -t UTF-16 >windows.json
	expect 1 cudacfg diff node1.json windows.json other.json broken.json later.json empty.json
	says "(2 reports): no differences" "other.json: this JSON is no report" "broken.json: its report is broken at line 1" \
		"later.json: its report is from a later cudacfg" "empty.json: it holds no report"
	expect 2 cudacfg diff other.json
	expect 2 cudacfg diff node1.json absent.json
}
