#!/usr/bin/env bats
# Kernel symbols, on synthetic recordings of a kernel that has moved from where it was linked.
load common

ID=0123456789abcdef0123456789abcdef01234567
TEXT=ffffffff9a000000
MODULE=ffffffffc0400000

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export HOME=$BATS_TEST_TMPDIR
    command -v python3 >/dev/null || skip "python3 is not installed"
}

# kernel_data ARGUMENT...: makes a.data, of a kernel at $TEXT.
kernel_data() {
    python3 "$FIXTURES/perf/kernel.py" --map '[kernel.kallsyms]_text' "$TEXT" "${LENGTH:-3000}" \
        --build-id $ID "$@" >a.data
}

# One load in the kernel and one in a module.
two_loads() {
    kernel_data --map /lib/modules/6.1.0/snd-pcm.ko.xz $MODULE 9000 \
        --load ffffffff9a001010 ffffffff9a800008 --load ffffffffc0402010 ffffffffc0408000
}

# kallsyms KERNEL MODULE: a listing, given the first ten digits of each one's addresses.
kallsyms() {
    printf '%s\n' "${1}000000 T _text" "${1}001000 T copy_page" "${1}002000 t next" \
        "${1}003000 T _etext" "${1}800000 D jiffies"
    printf '%s\t[snd_pcm]\n' "${2}400000 t pcm_open" "${2}402000 T pcm_write" "${2}408000 b streams"
}

names() {
    json '[.groups[].key | join(" ")] | sort | join(", ")' a.data --by module,function,symbol "$@"
}

NAMED='[kernel] copy_page jiffies, [snd_pcm] pcm_write streams'
UNNAMED='[kernel] [kernel]+0x1010 [kernel], [snd_pcm] [snd_pcm]+0x2010 [snd_pcm]'

@test "kallsyms names the kernel and its modules: given, in perf's cache, or in a --kcore folder" {
    two_loads
    same "$(names)" "$UNNAMED"
    contains "$(json .warnings a.data)" 'no symbols for the kernel'
    kallsyms ffffffff9a ffffffffc0 >listing
    same "$(names --kallsyms listing)" "$NAMED"
    lacks "$(json .warnings a.data --kallsyms listing)" symbols
    install -D listing "cache/.build-id/${ID:0:2}/${ID:2}/kallsyms"
    same "$(names --buildid-dir cache)" "$NAMED"
    mv a.data data
    install -D listing a.data/kcore_dir/kallsyms
    mv data a.data/
    same "$(names)" "$NAMED"
}

@test "another boot's kallsyms names the kernel, but no module that has moved" {
    two_loads
    kallsyms ffffffff81 ffffffffa0 >other_boot
    # With no address randomisation the kernel stays put, and modules still move.
    kallsyms ffffffff9a ffffffffc0 | sed 's/c0400000/c03fe000/; s/c0402000/c0400000/' >nokaslr
    for listing in other_boot nokaslr; do
        same "$(names --kallsyms $listing)" \
            '[kernel] copy_page jiffies, [snd_pcm] [snd_pcm]+0x2010 [snd_pcm]'
        contains "$(json .warnings a.data --kallsyms $listing)" 'no symbols for [snd_pcm]'
    done
}

@test "the kallsyms of another kernel, or with hidden addresses, is not used" {
    two_loads
    kallsyms ffffffff9a ffffffffc0 | sed 's/003000/003400/' >other
    same "$(names --kallsyms other)" "$UNNAMED"
    contains "$(json .warnings a.data --kallsyms other)" 'not using other: it is of another kernel'
    sed 's/^[0-9a-f]*/0000000000000000/' other >hidden
    same "$(names --kallsyms hidden)" "$UNNAMED"
    contains "$(json .warnings a.data --kallsyms hidden)" 'as root'
    # Where the kernel's mapping runs up to the first module, its length says nothing.
    TEXT=ffffffffb8000000 LENGTH=8400000 kernel_data --map snd-pcm.ko $MODULE 9000 \
        --load ffffffffb8001010 ffffffffb8800008
    same "$(names --kallsyms other)" '[kernel] copy_page jiffies'
}

# vmlinux NAME BUILD-ID
vmlinux() {
    printf '%s\n' '__asm__(".text\n.globl _text\n_text: .skip 64");' 'long jiffies;' \
        'long read_clock(void)' '{' '    return jiffies;' '}' >clock.c
    cc -g -O1 -fno-toplevel-reorder -nostdlib -static -no-pie -Wl,--build-id=0x"$2",-e,_text \
        -o "$1" clock.c 2>/dev/null || skip "cannot link a kernel image"
}

# moved SYMBOL: where the image's symbol is once _text is at $TEXT.
moved() {
    local symbol text
    symbol=$(nm image | awk -v name="$1" '$3 == name { print $1 }')
    text=$(nm image | awk '$3 == "_text" { print $1 }')
    printf '%x' $((0x$TEXT + 0x$symbol - 0x$text))
}

@test "vmlinux gives functions, variables and lines, if it is the recorded build" {
    vmlinux image $ID
    kernel_data --map snd-pcm.ko $MODULE 9000 --load "$(moved read_clock)" "$(moved jiffies)" \
        --load ffffffffc0402010 ffffffffc0408000
    kallsyms ffffffff9a ffffffffc0 >listing
    same "$(names --vmlinux image --kallsyms listing)" \
        '[kernel] read_clock jiffies, [snd_pcm] pcm_write streams'
    local line
    line=$(addr2line -s -e image "$(nm image | awk '$3 == "read_clock" { print $1 }')")
    contains "$(json '.groups[].key[0]' a.data --by line --vmlinux image)" "$line"
    install -D image "root/usr/lib/debug/.build-id/${ID:0:2}/${ID:2}.debug"
    contains "$(names --symfs root)" read_clock

    vmlinux other "${ID/0/f}"
    lacks "$(names --vmlinux other)" read_clock
    contains "$(json .warnings a.data --vmlinux other)" 'not using other: the build-id differs'
    gzip <image >vmlinuz
    contains "$(json .warnings a.data --vmlinux vmlinuz)" 'uncompressed vmlinux'
}
