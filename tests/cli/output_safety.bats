#!/usr/bin/env bats
# A full disk, an unwritable folder, a closed pipe and Ctrl-C leave no half-written file, and
# damage neither the input, nor an earlier result, nor the user's other files.
load common

COMMANDS=(report compare save export)

# arguments_for COMMAND TRACE FOLDER: sets `arguments`.
arguments_for() {
    case $1 in
    report) arguments=("$2" -o "$3") ;;
    compare) arguments=(compare "$2" "$2" -o "$3") ;;
    save | export) arguments=("$1" "$2" -o "$3/result") ;;
    esac
}

# For each command, old/ is a folder with an earlier result and a file of the user's, and new/ is
# that folder after a run on new.log.
setup_file() {
    local command
    cd "$BATS_FILE_TMPDIR" || return
    head -n 40 "$FIXTURES/strace/server.log" >old.log
    cat "$FIXTURES/strace/server.log" >new.log
    for command in "${COMMANDS[@]}"; do
        mkdir -p "$command/old"
        echo mine >"$command/old/notes.txt"
        arguments_for "$command" "$PWD/old.log" out
        cp -r "$command/old" out
        "$LATREPORT" "${arguments[@]}" &>/dev/null
        cp -r out/. "$command/old"
        arguments_for "$command" "$PWD/new.log" out
        "$LATREPORT" "${arguments[@]}" &>/dev/null
        mv out "$command/new"
    done
}

teardown() {
    chmod -R u+w "$BATS_TEST_TMPDIR"
    cmp "$BATS_FILE_TMPDIR/new.log" "$FIXTURES/strace/server.log"
}

# prepare COMMAND: out/ holds the earlier result, and `arguments` would replace it.
prepare() {
    echo "$1"
    old=$BATS_FILE_TMPDIR/$1/old new=$BATS_FILE_TMPDIR/$1/new
    rm -rf out
    cp -r "$old" out
    arguments_for "$1" "$BATS_FILE_TMPDIR/new.log" out
}

every_file_is_whole() {
    local file
    while read -r file; do
        cmp -s "out/$file" "$old/$file" || cmp "out/$file" "$new/$file"
    done < <(find out "$old" -mindepth 1 -printf '%P\n' | sort -u)
}

# with_fault INJECTION...: latreport with those faults in its system calls.
with_fault() {
    strace -o /dev/null true 2>/dev/null || skip "strace is missing or may not trace here"
    # LeakSanitizer cannot work in a traced process.
    ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 run env --default-signal=INT \
        strace -o /dev/null "${@/#/--inject=}" "$LATREPORT" "${arguments[@]}"
}

@test "a limit on file size: exit 2, and the earlier result stays" {
    local command
    for command in "${COMMANDS[@]}"; do
        prepare "$command"
        run -2 bash -c 'ulimit -f 2 && exec "$@"' - "$LATREPORT" "${arguments[@]}"
        contains "$output" "cannot write: File too large; free some space"
        diff -r "$old" out
    done
}

@test "a disk that fills up: exit 2, and the earlier result stays" {
    local command
    mkdir disk
    unshare -rm mount -t tmpfs tmpfs disk 2>/dev/null || skip "no tmpfs may be mounted here"
    for command in "${COMMANDS[@]}"; do
        prepare "$command"
        # The disk has one page free. What is on it afterwards is copied out.
        # shellcheck disable=SC2016
        run -2 unshare -rm bash -c '
            mount -t tmpfs -o size=8m tmpfs disk && mv out disk && cd disk || exit 99
            cat /dev/zero >filler 2>/dev/null
            truncate -s -4096 filler
            "$@"
            status=$?
            cp -r out ..
            exit $status' - "$LATREPORT" "${arguments[@]}"
        contains "$output" "cannot write: No space left on device; free some space"
        diff -r "$old" out
    done
}

@test "no room for the name, or a failed rename: exit 2, and the earlier result stays" {
    local command fault
    for command in "${COMMANDS[@]}"; do
        for fault in linkat:error=ENOSPC /^rename:error=EIO; do
            prepare "$command"
            with_fault "$fault"
            same "$status" 2
            contains "$output" "cannot write: "
            diff -r "$old" out
        done
    done
}

@test "a full disk behind standard output is exit 2" {
    local words options
    ln -s "$BATS_FILE_TMPDIR/new.log" .
    for words in report --json --heatmap 'slow --min 0' 'slow -j' export 'export --as chrome' \
        'save -o -' "compare new.log" "compare --json new.log" watch --help; do
        echo "$words"
        read -ra options <<<"$words"
        run -2 bash -c 'exec "$@" >/dev/full' - "$LATREPORT" "${options[@]}" new.log
        contains "$output" "No space left on device"
    done
}

@test "an unwritable folder: exit 2, and nothing changes" {
    local command as_user=()
    [ "$(id -u)" != 0 ] || as_user=(setpriv --bounding-set=-dac_override --inh-caps=-dac_override)
    "${as_user[@]}" true || skip "root cannot give up its right to write anywhere"
    for command in "${COMMANDS[@]}"; do
        prepare "$command"
        chmod a-w out
        run -2 "${as_user[@]}" "$LATREPORT" "${arguments[@]}"
        contains "$output" "cannot write: Permission denied; choose a place"
        arguments_for "$command" "$BATS_FILE_TMPDIR/old.log" out/below
        run -2 "${as_user[@]}" "$LATREPORT" "${arguments[@]}"
        contains "$output" "latreport: out/below"
        chmod u+w out
        diff -r "$old" out
    done
}

# into_closed_pipe ENV-OPTION ARGUMENT...: the reader has gone before latreport starts.
into_closed_pipe() (
    mkfifo pipe
    exec 8<>pipe
    exec >pipe 8<&-
    rm pipe
    exec env "$1" "$LATREPORT" "${@:2}"
)

@test "a closed pipe ends the program quietly, and never with success" {
    local words options
    ln -s "$BATS_FILE_TMPDIR/new.log" .
    for words in report --json 'slow --min 0' export 'export --as chrome' 'save -o -' \
        'compare new.log' watch; do
        echo "$words"
        read -ra options <<<"$words"
        run -141 into_closed_pipe --default-signal=PIPE "${options[@]}" new.log
        lacks "$output" "cannot write"
        run -2 into_closed_pipe --ignore-signal=PIPE "${options[@]}" new.log
        lacks "$output" "cannot write"
    done
}

@test "a closed pipe does not cost the folder" {
    local command
    for command in report compare; do
        prepare "$command"
        run -141 into_closed_pipe --default-signal=PIPE "${arguments[@]}"
        diff -r "$new" out
    done
}

@test "Ctrl-C or a kill while writing leaves the earlier result" {
    local command signal
    for command in "${COMMANDS[@]}"; do
        for signal in INT KILL; do
            prepare "$command"
            with_fault "write:signal=$signal:when=1"
            same "$(kill -l "$status")" "$signal"
            diff -r "$old" out
        done
    done
}

@test "Ctrl-C while files take their names leaves each one whole" {
    local command
    for command in "${COMMANDS[@]}"; do
        prepare "$command"
        with_fault linkat:signal=INT:when=1
        same "$status" 130
        every_file_is_whole
    done
}

@test "without nameless files, too, Ctrl-C and a full disk leave nothing behind" {
    local command
    for command in save export; do
        prepare "$command"
        with_fault '/^(access|faccessat2?)$:error=ENOENT' write:signal=INT:when=1
        same "$status" 130
        every_file_is_whole
        prepare "$command"
        with_fault '/^(access|faccessat2?)$:error=ENOENT' write:error=ENOSPC:when=1
        same "$status" 2
        diff -r "$old" out
    done
}

@test "Ctrl-C while reading a pipe writes nothing" {
    local command reader
    mkfifo pipe
    for command in "${COMMANDS[@]}"; do
        prepare "$command"
        env --default-signal=INT "$LATREPORT" "${arguments[@]/*new.log/pipe}" 3>&- &
        reader=$!
        # More than a pipe holds, so latreport is reading by the time that cat has finished.
        { cat "$BATS_FILE_TMPDIR/new.log"; kill -INT $reader; } >pipe
        status=0
        wait $reader || status=$?
        same "$status" 130
        diff -r "$old" out
    done
}

@test "no command writes over its input, under any of its names" {
    local command name
    for command in "${COMMANDS[@]}"; do
        rm -rf out
        mkdir out
        case $command in
        report) name=out/summary.txt ;;
        compare) name=out/compare.json ;;
        *) name=out/result ;;
        esac
        cp "$BATS_FILE_TMPDIR/old.log" $name
        ln -sf $name link.log
        arguments_for "$command" link.log out
        refused "latreport: $name: " "${arguments[@]}"
        cmp $name "$BATS_FILE_TMPDIR/old.log"
    done
}
