// scripts/kernel-report, over stand-ins for the disassembler and for softcuda: each shortfall must fail it.
#include <map>

#include "flag.hpp"

using namespace test;

namespace {

using Stacks = std::map<std::string, int>;  // bytes, by the kernel's name

const Stacks sound{{"FermiGemm", 0}, {"TensorGemm", 0}, {"MatrixVector", 0}, {"AddSums", 0},    {"Qgemv", 0},
                   {"CholPanel", 0}, {"LuPanel", 0},    {"QrPanel", 0},      {"ReflectTop", 0}, {"VectorSolve", 0}};
const std::string passed = "echo Tested: 1 ";

// As cuobjdump writes it, once the names are demangled.
std::string listing(const Stacks& stacks) {
  std::string text = "arch = sm_90\n";
  for (const auto& [kernel, stack] : stacks) {
    const std::string name = "void flag::kernels::run<flag::kernels::" + kernel + "<float> >(Kernel)";
    text += " Function " + name + ":\n  REG:64 STACK:" + std::to_string(stack) + " SHARED:0 LOCAL:0\n";
    text += "\t\tFunction : " + name + "\n";
    if (kernel == "TensorGemm") text += " DMMA.16x8x4 R0\n LDGSTS.E.128 [R1]\n";
  }
  return text;
}

Outcome report(const Stacks& stacks, const std::string& softcuda = passed) {
  const Scratch build;
  const auto program = [&](const Path& name, const std::string& command) {
    permissions(build.write(name, "#!/bin/sh\n" + command + "\n"), std::filesystem::perms::owner_all);
  };
  std::filesystem::create_directories(build / "lib/flamegpu");
  build.write("lib/flamegpu/libflag_nvidia.so", listing(stacks));
  program("cuobjdump", "cat \"$3\"");
  program("nvdisasm", "true");
  program("softcuda", softcuda);
  return run({source("scripts/kernel-report"), build.path(), build / "softcuda"},
             {{"PATH=" + build.path().string() + ":/usr/bin:/bin"}});
}

}  // namespace

Test(kernel_report_script, passes_sound_kernels) {
  const Outcome outcome = report(sound);
  cr_expect(outcome.status == 0 && contains(outcome.out, "sm_90 Qgemv<float>"), "%s%s", outcome.out.c_str(),
            outcome.err.c_str());
}

Test(kernel_report_script, fails_on_a_kernel_that_spills_or_is_missing) {
  for (const auto& [kernel, stack] : sound) {
    Stacks stacks = sound;
    stacks[kernel] = 8;
    const Outcome spilling = report(stacks);
    cr_expect(spilling.status == 1 && contains(spilling.out, "FAILED"), "%s", spilling.out.c_str());
    stacks.erase(kernel);
    const Outcome missing = report(stacks);
    cr_expect(missing.status == 1 && contains(missing.out, "there is no " + kernel), "%s", missing.out.c_str());
  }
}

Test(kernel_report_script, fails_on_any_other_kernel_that_spills) {
  Stacks stacks = sound;
  stacks["SwapRows"] = 8;
  cr_expect_eq(report(stacks).status, 1);
}

Test(kernel_report_script, fails_if_the_counters_fail_or_do_not_run) {
  for (const char* fault : {"exit 1", "echo 'Tested: 0 '", "echo '[SKIP]'"}) {
    const std::string softcuda = "case $3 in vector_report/*) " + std::string(fault) + " ;; *) " + passed + ";; esac";
    cr_expect_eq(report(sound, softcuda).status, 1, "%s", fault);
  }
}
