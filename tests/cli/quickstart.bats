#!/usr/bin/env bats
# ./quickstart on an imaginary machine: its PATH holds stand-ins that only note how they were called.
load common

# stand_in FILE [SCRIPT]
stand_in() {
    printf '#!/bin/sh\n%s\n' "${2:-echo \"${1##*/} \$*\" >>\"$PWD/calls\"}" >"$1"
    chmod +x "$1"
}

setup() {
    local tool
    cd "$BATS_TEST_TMPDIR" || return
    mkdir bin tree
    touch calls
    cp "$BATS_TEST_DIRNAME/../../quickstart" tree
    for tool in bash env dirname sed getconf; do
        ln -s "$(command -v $tool)" bin
    done
    for tool in bin/{apt-get,sudo,make} tree/{configure,latreport}; do
        stand_in "$tool"
    done
    stand_in bin/id 'echo 0'
    # shellcheck disable=SC2016
    stand_in bin/dpkg-query 'for last; do :; done
        case " $MISSING " in *" $last "*) exit 1 ;; esac; printf installed'
}

# quickstart MISSING-PACKAGES [ARGUMENT...]
quickstart() {
    env PATH="$PWD/bin" MISSING="$1" tree/quickstart "${@:2}"
}

programs_called() {
    cut -d ' ' -f 1 calls | paste -sd ' '
}

@test "with nothing missing, it configures, builds and writes a report from a fixture" {
    run -0 quickstart ''
    same "$(programs_called)" "configure make latreport"
    contains "$output" first-report/index.html
    [ -f "$FIXTURES/../$(awk '$1 == "latreport" { print $2 }' calls)" ]
}

@test "root installs just what is missing, says so, and uses no sudo" {
    run -0 quickstart 'libcsv-dev libcairo2-dev bats'
    contains "$output" "Installing: libcairo2-dev libcsv-dev"
    same "$(programs_called)" "apt-get apt-get configure make latreport"
    grep -q '^apt-get install .*-recommends libcairo2-dev libcsv-dev$' calls
}

@test "another user installs through sudo, and builds without it" {
    stand_in bin/id 'echo 1000'
    run -0 quickstart libcsv-dev
    same "$(programs_called)" "sudo sudo configure make latreport"
}

@test "without sudo, it names the packages and stops" {
    stand_in bin/id 'echo 1000'
    rm bin/sudo
    run -1 quickstart libcsv-dev
    contains "$output" libcsv-dev
    contains "$output" "as root"
    same "$(programs_called)" ""
}

@test "a failed installation stops it, but a failed update of the lists does not" {
    # shellcheck disable=SC2016
    stand_in bin/apt-get '[ "$1" != update ]'
    run -0 quickstart libcsv-dev
    : >calls
    stand_in bin/apt-get 'exit 100'
    run -100 quickstart libcsv-dev
    same "$(programs_called)" ""
}

@test "on another system, it lists the packages and builds" {
    rm bin/apt-get bin/dpkg-query
    run -0 quickstart ''
    contains "$output" "not Debian or Ubuntu"
    contains "$output" libcairo2-dev
    same "$(programs_called)" "configure make latreport"
}

@test "in a fresh clone, it runs autogen.sh first" {
    mv tree/configure .
    stand_in tree/autogen.sh "$(command -v mv) ../configure ."
    run -0 quickstart ''
    same "$(programs_called)" "configure make latreport"
}

@test "check adds the test tools, and ends as make check does" {
    run -0 quickstart bats check
    contains "$output" "Installing: bats"
    grep -q '^make .* check$' calls
    stand_in bin/make 'exit 2'
    run -2 quickstart '' check
}

@test "check configures again if cmocka came after the first build" {
    touch tree/Makefile
    run -0 quickstart '' check
    same "$(programs_called)" make
    : >calls
    stand_in tree/config.status
    run -0 quickstart libcmocka-dev check
    same "$(programs_called)" "apt-get apt-get config.status make"
}

@test "an unknown word gets the usage" {
    run -2 quickstart '' chek
    contains "$output" "./quickstart check"
    same "$(programs_called)" ""
}
