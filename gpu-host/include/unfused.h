// The vectoriser of g++ 12.2 fuses alternating sums and differences of products, as in a complex
// multiplication, even under -ffp-contract=off (GCC's bug 107647). Nothing else gives these
// instructions, so the assembler refuses them, and the build is repeated without fused instructions.

#if defined(__x86_64__) && !defined(__clang__) && !ANYGPU_MAY_FUSE
asm(".irp name, vfmaddsub, vfmsubadd\n"
    ".irp form, 132ps, 213ps, 231ps, 132pd, 213pd, 231pd, ps, pd\n"
    ".macro \\name\\form operands:vararg\n"
    ".error \"anygpu_fused\"\n"
    ".endm\n"
    ".endr\n"
    ".endr\n");
#endif
