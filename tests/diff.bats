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
	shows_the_odd_ones "node3 driver,gpus node5 installs,libraries,selection"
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
	says "(2 reports): no differences" "other.json: this JSON is not a report" "broken.json: its report is broken at line 1" \
		"later.json: its report is from a later cudacfg" "empty.json: it holds no report"
	expect 2 cudacfg diff other.json
	expect 2 cudacfg diff node1.json absent.json
}

# One machine's report as n1.json to n4.json, each with its own host name.
equal_nodes() {
	fake_stack "$R/usr/local/cuda" 12.4 9.1.0
	fake_driver 550.54.14 "Tesla T4" "Tesla T4"
	fake_gcc gcc 12
	put "$R/etc/hostname" n1
	cudacfg detect --json --root "$R" >n1.json
	for n in 2 3 4; do
		sed "s/\"n1\"/\"n$n\"/; s/dfee158/dfee15$n/; s/\"0000:0/\"0000:$n/" n1.json >"n$n.json"
	done
}

# labelled LABEL NODE
labelled() {
	sed "s/^/$1: /" "$2.json"
}

# sorted_out STATUS 'GROUP... / BROKEN...' FILE...
sorted_out() {
	expect "$1" cudacfg diff --json "${@:3}"
	json '(.groups[].nodes | join(",")), "/", .broken[].node' "$2"
}

# Each row on stdin is LINE|STATUS|RESULT, for a stream of that file and the line.
each_ending() {
	while IFS='|' read -r line wanted result; do
		sorted_out "$wanted" "$result" < <(cat "$1" && echo "$line")
		[[ $wanted == 0 ]] || says "${line: -12}"
	done
}

@test "srun's words on hosts, on tasks and on the whole step" {
	equal_nodes
	(labelled 00 n1 && labelled 01 n2) >tasks
	each_ending tasks <<-'END'
		srun: error: node7: task 2: Killed|1|n1,n2 / node7
		srun: error: n2: task 1: Segmentation fault (core dumped)|1|n1 / n2
		srun: error: g[08-10],login: tasks 2-4,7: Out Of Memory|1|n1,n2 / g08 g09 g10 login
		srun: error: g[1-2]: tasks 4-6: Terminated|1|n1,n2 / task-4 task-5 task-6
		srun: error: Unknown: task 5: Killed|1|n1,n2 / task-5
		srun: error: alias[1-2]: tasks 0-1: Exited with exit code 1|0|n1,n2 /
		srun: error: n[2-3]: tasks 1-2: Exited with exit code 1|1|n1,n2 / n3
		srun: error: n2: task 1: Exited with exit code 127|1|n1 / n2
		srun: error: Node failure on n[2-3]|1|n1 / n2 n3
		srun: error: Task launch for StepId=7.0 failed on node n9: Communication connection failure|1|n1,n2 / n9
		srun: Job step aborted: Waiting up to 32 seconds for job step to finish.|1|n1,n2 / srun
		srun: error: Timed out waiting for job step to complete|1|n1,n2 / srun
		slurmstepd-n1: error: *** STEP 7.0 ON n1 CANCELLED AT 2025-01-01T10:00:00 ***|1|n1,n2 / slurmstepd
		00: slurmstepd: error: *** STEP 7.0 ON n1 CANCELLED AT 2025-01-01T10:00:00 DUE TO TIME LIMIT ***|1|n1,n2 / slurmstepd
		01: slurmstepd: error: couldn't chdir to `/x': No such file or directory: going to /tmp instead|0|n1,n2 /
		srun: job 7 queued and waiting for resources|0|n1,n2 /
		Note: the cluster is down on Friday|0|n1,n2 /
	END
	cat n1.json n2.json >unlabelled
	each_ending unlabelled <<-'END'
		srun: error: n[1-2]: tasks 0-1: Exited with exit code 1|0|n1,n2 /
		srun: error: n[2-3]: tasks 1-2: Killed|1|n1 / n2 n3
		ssh: connect to host n3 port 22: No route to host|1|n1,n2 / n3
		n3: bash: cudacfg: command not found|1|n1,n2 / n3
		bash: line 1: cudacfg: command not found|1|n1,n2 / bash
		eth0: 10.0.0.1|0|n1,n2 /
	END
	sorted_out 0 "n1 /" < <(jq '.selected = null' n1.json && echo "srun: error: alias: task 0: Exited with exit code 1")
	sorted_out 1 "n1,n2 / n3" < <(cat tasks - <<<$'2: sh: cudacfg: not found\nsrun: error: n3: task 2: Exited with exit code 127')
	says "it sent no report: sh: cudacfg: not found; srun: error: n3"
}

@test "real pdsh and clush: nodes that hang, are killed, say nothing or have no stack" {
	need pdsh clush
	equal_nodes
	# shellcheck disable=SC2016
	put ./node '#!/bin/sh' 'case $1 in' 'n[12]) cat "$1.json"; exit 1 ;;' 'n[34]) exec sleep 20 ;;' \
		'n5) kill -9 $$ ;;' 'n6) exit 1 ;;' 'esac'
	chmod +x node
	pdsh -u 2 -R exec -w 'n[1-6]' ./node %h >pdsh.out 2>&1 &
	clush -u 2 --nostdin -R exec -w 'n[1-6]' ./node %h >clush.out 2>&1 &
	clush -b -u 2 --nostdin -R exec -w 'n[1-6]' ./node %h >gathered.out 2>&1 || true
	wait
	for stream in pdsh.out clush.out gathered.out; do
		expect 1 cudacfg diff --json "$stream"
		json '.groups[].nodes[], "/", ([.broken[].node] | sort[])' "n1 n2 / n3 n4 n5 n6"
		json '.broken[] | select(.node == "n4").problem | test("command timeout")' true
	done
	for option in -b -bL; do
		sorted_out 0 "a1,a2,b /" < <(clush "$option" --nostdin -R exec -w 'a[1-2],b' cat n1.json)
	done
	sorted_out 0 "n1,n2 /" < <(pdsh -R exec -w 'n[1-2]' cat %h.json | dshbak -c)
}

@test "sets of names, mpirun and parallel-ssh" {
	equal_nodes
	labelled n1 n1 >stream
	each_ending stream <<-'END'
		clush: n[01-03,07],login: command timeout|1|n1 / n01 n02 n03 n07 login
		clush: r[1-2]n[9-10]-ib (4): exited with exit code 255|1|n1 / r1n9-ib r1n10-ib r2n9-ib r2n10-ib
		clush: n[3-: command timeout|1|n1 / clush
		Keyboard interrupt (n[2-3] did not complete).|1|n1 / n2 n3
		pdsh@login: n2: connect: timed out|1|n1 / n2
		pdsh@login: interrupt, aborting.|1|n1 / pdsh
	END
	(sed 's/^/[1,0]<stdout>:/' n1.json && sed 's/^/[1,1]<stdout>:/' n2.json) >stream
	each_ending stream <<<"mpirun noticed that process rank 2 with PID 0 on node n3 exited on signal 9 (Killed).|1|n1,n2 / n3"
	(echo "[1] 10:00:00 [SUCCESS] a" && cat n1.json && echo "[2] 10:00:00 [FAILURE] b Exited with error code 1" && cat n2.json) >stream
	each_ending stream <<<"[3] 10:00:09 [FAILURE] c Timed out, Killed by signal 9|1|a,b / c"
}

@test "every report is read, however they were put together" {
	equal_nodes
	jq '.driver.version = "535.1"' n3.json >odd.json
	set -- n1.json n2.json odd.json
	while read -r command; do
		eval "$command" >all
		sorted_out 1 "n1,n2 n3 /" all || fail "$command"
	done <<-'END'
		jq -s . "$@"
		jq -scS . "$@"
		sed 's/^/    /' "$@"
		sed 's/^ *//' "$@"
		cat "$@" | tr -d '\n'
		for file; do printf 'From {%s}:\n```json\n' "$file"; cat "$file"; echo '```'; done
		for file; do printf '\357\273\277'; cat "$file"; done
		labelled n1 n1; cat n2.json; labelled 7 odd
	END
	sorted_out 1 "n1 n1 (report 2) /" < <(labelled n1 n1 && labelled n1 odd)
}

@test "what follows a report and cannot be read is refused" {
	equal_nodes
	while IFS='|' read -r message command; do
		eval "$command" >all
		expect 1 cudacfg diff --json all || fail "$command"
		json '.groups[].nodes[], (.broken | length)' "n1 1"
		says "$message"
	done <<-'END'
		lacks its start|cat n1.json; tail -n +2 n2.json
		lacks its start|cat n1.json; tail -n 2 n2.json
		no longer JSON|cat n1.json; tr '"' "'" <n2.json
		is cut off|head -c 301 n2.json; cat n1.json
		array of reports is cut off|echo [; cat n1.json; echo ,
		an item of its array|jq '[null, .]' n1.json
		an item of its array|jq '[., 7]' n1.json
		this JSON is not a report|cat n1.json; jq '{n2: .}' n2.json
		duplicate|cat n1.json; sed '$d' n2.json; echo ,; tail -n +2 n3.json
	END
}

@test "whatever makes a node build or run differently is shown" {
	equal_nodes
	jq --slurpfile old "$SOURCE/tests/released/0.1.0/report.json" '.python = $old[0].python + {extensions: []}' n1.json >base.json
	while IFS='|' read -r change shown; do
		jq "$change" base.json >changed.json
		expect 1 cudacfg diff base.json changed.json || fail "$change"
		says "$shown"
	done <<-'END'
		.selected.arch += ["sm_90"]|selection + architecture sm_75 sm_90
		.selected.ccbin = "/opt/g++"|selection + nvcc needs -ccbin /opt/g++
		.toolkits[0].components.headers = "12.1"|headers 12.1
		.toolkits[0].can = "run"|can run
		.toolkits[0].lib_dirs += ["/more"]|lib64 /more
		.cudnns[0].header_version = "8.9.7"|header 8.9.7
		.components[0].version = "1.2.3"|libraries +
		.host.wsl = true|WSL
		.driver.in_use = false|driver    + not in use
		.searches.cudnn_load.path = "/old/libcudnn.so.9"|libcudnn.so.9 is /old/
		.searches.picks.CMake.path = "/old"|CMake picks /old
		.python.version = "3.9"|Python 3.9
		.python.frameworks[0].version = "2.0.1"|PyTorch 2.0.1
		.python.frameworks[0].libraries[0].path = "/x"|+ library /x
		.python.extensions = [{name: "apex", version: "1"}]|+ apex 1
		.consumers = [{name: "JAX", version: "1", ok: false}]|JAX 1 (ok: false)
		.target.given = true|judged for driver
	END
	jq '.gpus[0].name = "Other"' n1.json >a.json
	jq '.gpus[1].name = "Other"' n1.json >b.json
	expect 1 cudacfg diff a.json b.json
	says "+ device 1 is Other"
	fake_gcc gcc 11
	expect 1 cudacfg diff n1.json <(cudacfg detect --json --root "$R")
	says "- host compiler gcc 12" "+ host compiler gcc 11"
}

@test "an older report is compared as far as it goes, and hides nothing among the others" {
	equal_nodes
	jq 'del(.components, .consumers, .target, .selected.compiler, .driver.in_use)' n1.json >old.json
	jq '.components[0].version = "1.2.3"' n3.json >odd.json
	sorted_out 1 "n1,n2 n3 /" < <(cat old.json n2.json odd.json)
	jq '.host.glibc = "2.17"' old.json >older.json
	sorted_out 1 "n2 n1 /" < <(cat n2.json older.json)
	json '.groups[].differences[].section' host
}

@test "names, facts and remarks cannot forge a line" {
	equal_nodes
	jq '.host.hostname = "a\nforged" | .gpus[0].name = "b\nforged\u001b[2J\r"' n2.json >odd.json
	jq -n '.host.hostname = "c\nforged"' >other.json
	: >$'d\nforged'
	expect 1 cudacfg diff n1.json - d*forged < <(cat odd.json other.json)
	says "a?forged" "b?forged?[2J?" "c?forged" "d?forged"
}

@test "floods are refused by a stated limit, in little memory" {
	# shellcheck disable=SC2034
	start='{"schema":1,"cudnns":[],"toolkits":['
	many() {
		yes "$1" | head -n "$2" | tr -d '\n'
	}
	while IFS='|' read -r limit command; do
		eval "$command" >flood
		expect 2 bash -c "$(is_sanitized || echo 'ulimit -v 150000;') cudacfg diff flood" || fail "$command"
		says "more than the limit of $limit"
	done <<-'END'
		200000 values|echo "$start"; many '{},' 5000000; echo '{}]}'
		200000 values|echo "$start"; many '1,' 300000; echo '1]}'
		one value in 8 bytes|echo "$start"; many '[],        ' 50000; echo '[]]}'
		50000 nodes|many '{}' 300000
		50000 nodes|seq -f 'n%.0f: x' 60000
		50000 nodes|echo 'clush: n[1-999999999]: command timeout'
		50000 nodes|yes 'clush: n[1-40000]: command timeout' | head -n 100
		500000 differences|echo "$start"; seq -f '{"root":"/opt/a/long/path/%.0f"},' 1000; echo '{}]}'; seq -f "$start"'{"root":"%.0f"}]}' 600
	END
}

@test "a launcher's word counts behind a time stamp and in dshbak's heading, and a warning breaks no report" {
	need pdsh dshbak
	equal_nodes
	for line in '[10:00:01] clush: n3: command timeout' '> srun: error: n3: task 2: Killed' \
		'2026-01-05T10:00:01Z clush: n3: command timeout (10 s)'; do
		expect 1 cudacfg diff --json < <(cat n1.json && echo "$line")
		json '.broken[].node' n3
	done
	expect 1 cudacfg diff --json < <(pdsh -R exec -w 'n1,n9' sh -c 'cat %h.json || exit 127' 2>&1 | dshbak -c)
	json '.broken[].node' n9
	expect 0 cudacfg diff < <(sed 's/^/n1: /' n1.json && sed '20i cudacfg: warning: the mount /x' n2.json | sed 's/^/n2: /')
	says "(2 reports): no differences"
	expect 2 cudacfg diff < <(cat n1.json && iconv -t UTF-16 n2.json)
	says "a report in UTF-16 among other text"
}
