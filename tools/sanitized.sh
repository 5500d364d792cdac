# shellcheck shell=bash disable=SC2034
# The build under AddressSanitizer and UBSan, which the tests and the fuzzer share.
SANITIZED=$TOP/build-sanitized
SANITIZER_PACKAGES=(clang libclang-rt-dev llvm)
SANITIZER_FLAGS=(-O1 -g -fno-omit-frame-pointer '-fsanitize=address,undefined,fuzzer-no-link'
	-fno-sanitize-recover=all)

build_sanitized() {
	build_in "$SANITIZED" --disable-werror CC=clang "CFLAGS=${SANITIZER_FLAGS[*]}" CPPFLAGS=-D_FORTIFY_SOURCE=0
}
