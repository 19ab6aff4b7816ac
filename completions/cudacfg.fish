# Completion for cudacfg. Commands, options and ids come from the program, so they cannot go stale.

function __cudacfg_commands
    cudacfg --help | string replace --filter --regex '^  ([a-z]+)  +(.*)' '$1\t$2'
end

function __cudacfg_options
    cudacfg (commandline --cut-at-cursor --tokenize)[2] --help 2>/dev/null |
        string replace --filter --regex '^  (--[a-z-]+) [A-Z]* +(.*)' '$1\t$2'
end

function __cudacfg_listed --argument-names command
    cudacfg $command --help | string replace --filter --regex '^    ([a-z])' '$1' | string split ' '
end

complete -c cudacfg -n __fish_is_first_token -f -a '(__cudacfg_commands)'
complete -c cudacfg -n 'not __fish_use_subcommand; and string match -q -- "-*" (commandline -ct)' \
    -a '(__cudacfg_options)'
complete -c cudacfg -n '__fish_seen_subcommand_from write' -l format -x -a '(__cudacfg_listed write)'
complete -c cudacfg -n '__fish_seen_subcommand_from advise' -a '(__cudacfg_listed advise)'
complete -c cudacfg -n '__fish_seen_subcommand_from check fix' -l require -x -a 'gpu nvcc headers'
complete -c cudacfg -n '__fish_seen_subcommand_from write' -l theano -x -a '0.8 0.9 1.0 pymc aesara'
complete -c cudacfg -n '__fish_seen_subcommand_from explain' -l id -x \
    -a 'all (cudacfg explain --id all | string replace --filter "## " "")'
