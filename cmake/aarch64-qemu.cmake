# Cross-compiles for 64-bit Arm and runs the tests under qemu-user. The paths are Debian's and Ubuntu's, from
# g++-aarch64-linux-gnu, qemu-user and googletest.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
# GCC notes where its calling convention differs from that of old versions.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu)
set(GOOGLETEST_SOURCES /usr/src/googletest/googletest CACHE PATH "GoogleTest's sources")
