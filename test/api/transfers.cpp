// Moving whole objects and views between the host and devices.
#include "api/api.hpp"

#include <numeric>

using namespace test;

namespace {

Form any_form(Trial& t) { return {t.any("trans", transpositions), whole, t.either("reversed")}; }

// With rows of -7 under it, to make the leading dimension larger.
Dense padded(const Dense& A, Dim rows) {
  Dense result(A.m() + rows, A.n(), -7);
  result.set_block(0, 0, A);
  return result;
}

}  // namespace

Test(transfers, any_view_goes_up_and_down) {
  const auto body = [](Trial& t) {
    const bool from_c = t.both("from_c"), async = t.both("async");
    const Dense a = t.matrix(t.size("m"), t.size("n")), blank(a.m(), a.n(), 5);
    const Dim padding = t.any<Dim>("padding", {0, 3});
    const Operand A(t, Operand::output, blank, from_c ? Form{} : any_form(t));
    HostArray in(t.type, padded(a, padding)), out(t.type, padded(blank, padding));
    if (from_c) {
      require((async ? FLAG_Obj_upload_async : FLAG_Obj_upload)(in.data(), in.ld(), A.object()) == 0);
      require((async ? FLAG_Obj_download_async : FLAG_Obj_download)(A.object(), out.data(), out.ld()) == 0);
    } else {
      (async ? flag::upload_async : flag::upload)(in.data(), in.ld(), A, {});
      (async ? flag::download_async : flag::download)(A, out.data(), out.ld(), {});
    }
    if (async) from_c ? void(FLAG_Sync()) : flag::sync();
    require_equal(out.values(), padded(a, padding));
    require_equal(A.result(), a);
  };
  in_c(body, Trials().with_int().rounds(16));
}

Test(transfers, between_any_views_on_any_two_devices) {
  const auto body = [](Trial& t) {
    std::vector<std::string> names;
    for (const flag::Device& device : devices_and_mock()) names.push_back(device.backend_name());
    const flag::Device target = t.either("second_mock") ? mock::device(1) : flag::Device(t.any("to", names));
    const Dense a = t.matrix(t.size("m"), t.size("n"));
    const Operand A(t, Operand::input, a, any_form(t));
    const flag::Matrix around = flag::copy_of(to_device(t, Dense(a.m() + 2, a.n() + 2, -7)), target);
    const flag::Matrix turned = flag::copy_of(transpose(around));
    const flag::View whole_target = t.both("adjoint") ? adjoint(turned) : flag::View(around);
    require(whole_target.device() == target);

    require(FLAG_Obj_transfer(A.view(), whole_target.block(1, 1, a.m(), a.n())) == 0);
    Dense expected(a.m() + 2, a.n() + 2, -7);
    expected.set_block(1, 1, a);
    require_equal(to_host(whole_target), expected);
    A.require_unchanged();
  };
  in_c(body, Trials().with_int().rounds(16));
}

Test(transfers, an_upload_sees_an_earlier_download_into_its_array) {
  in_cpp([](Trial& t) {
    const Dense a = t.matrix(5, 4);
    const flag::Matrix A = to_device(t, a), B = zeros(t, 5, 4);
    HostArray between(t.type, Dense(5, 4, NaN));
    flag::download_async(A, between.data(), 5);
    flag::upload_async(between.data(), 5, B);
    flag::sync();
    require_equal(to_host(B), a);
  });
}

Test(transfers, a_download_outlives_its_matrix) {
  in_cpp([](Trial& t) {
    const Dense a = t.matrix(5, 4);
    HostArray out(t.type, Dense(5, 4, NaN));
    flag::download_async(to_device(t, a), out.data(), 5);
    const flag::Matrix successor = zeros(t, 5, 4);
    flag::sync();
    require_equal(out.values(), a);
  });
}

Test(transfers, pinned_memory) {
  in_cpp([](Trial& t) {
    const flag::PinnedBuffer buffer(12 * sizeof(double), t.device), empty(0, t.device);
    auto* host = static_cast<double*>(buffer.data());
    std::iota(host, host + 12, 0);
    const flag::Matrix A(t.type, 2, 3);
    flag::upload_async(host, 2, A);
    flag::scal(2, A);
    flag::download_async(A, host + 6, 2);
    flag::sync();
    require(std::vector(host, host + 12) == std::vector<double>{0, 1, 2, 3, 4, 5, 0, 2, 4, 6, 8, 10});
  });
}

Test(transfers, asynchronous_ones_do_not_wait) {
  const auto body = [](Trial& t) {
    const Operand A(t, Operand::output, Dense(9, 9), {t.each("trans", transpositions)});
    HostArray in(t.type, t.matrix(9, 9)), out(t.type, Dense(9, 9));
    const long before = mock::state.waits;
    flag::upload_async(in.data(), 9, A);
    flag::download_async(A, out.data(), 9);
    require(mock::state.waits == before);
    flag::sync();
    require_equal(out.values(), in.values());
  };
  in_cpp(body, on_mock());
}

// The staging ring holds 32 MiB in chunks of 8, and a view that is not plain goes through tiles of 2^20 elements.
Test(transfers, more_than_the_staging_area_or_a_tile) {
  const auto body = [](Trial& t) {
    const auto shape = t.each<std::string>("shape", {"long columns", "many columns", "transposed"});
    const Dim m = shape == "long columns" ? 2'200'001 : 1101, n = shape == "long columns" ? 4
                                                                  : shape == "transposed" ? 1030
                                                                                          : 8000;
    const flag::Matrix stored = shape == "transposed" ? flag::Matrix(t.type, n, m) : flag::Matrix(t.type, m, n);
    const flag::View A = shape == "transposed" ? transpose(stored) : flag::View(stored);
    std::vector<int> in(m * n), out(m * n);
    std::iota(in.begin(), in.end(), 0);
    flag::upload_async(in.data(), m, A);
    flag::download(A, out.data(), m);
    require(out == in);
    require(flag::value_of(A.block(m - 1, n - 2, 1, 1)) == static_cast<double>(m * (n - 1) - 1));
  };
  in_cpp(body, Trials().on({flag::Device("cpu"), mock::device()}).of({flag::Type::int32}));
}
