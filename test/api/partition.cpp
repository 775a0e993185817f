// Views, the nine Part, Repart and Cont_with calls, Merge, and sweep.
#include "api/api.hpp"

using namespace test;
using flag::View;

namespace {

// Where a loop's boundary or middle block lies along one dimension.
using Edges = std::vector<Dim>;

// A view of known values, with the blocks that cutting it must give.
struct Subject {
  Subject(Trial& t, Dim m, Dim n, Form form = {}) : values(t.matrix(m, n)), operand(t, Operand::input, values, form) {}

  void require_grid(const std::vector<View>& blocks, const Edges& rows, const Edges& cols, flag::Site site = {}) const {
    require(blocks.size() == (rows.size() - 1) * (cols.size() - 1), "the number of blocks is wrong", site);
    auto block = blocks.begin();
    for (std::size_t i = 0; i + 1 < rows.size(); ++i) {
      for (std::size_t j = 0; j + 1 < cols.size(); ++j) {
        const Dense expected = values.block(rows[i], cols[j], rows[i + 1] - rows[i], cols[j + 1] - cols[j]);
        require_equal(to_host(*block++), expected, site);
      }
    }
  }

  Dense values;
  Operand operand;
};

// `done` elements are behind, counted from the start or the end, and the next `step` are exposed.
Edges halves(Dim size, bool from_start, Dim done) { return {0, from_start ? done : size - done, size}; }
Edges thirds(Dim size, bool from_start, Dim done, Dim step) {
  const Dim first = from_start ? done : size - done - step;
  return {0, first, first + step, size};
}

std::vector<View> listed(const auto& blocks) { return {blocks.begin(), blocks.end()}; }

Trials seeded() { return Trials().of_double().rounds(8); }

}  // namespace

Test(partition, a_loop_from_any_corner) {
  const auto body = [](Trial& t) {
    const bool top = t.both("top"), left = t.both("left");
    const auto corner = [](bool up, bool west) { return up ? (west ? FLAG_TL : FLAG_TR) : (west ? FLAG_BL : FLAG_BR); };
    const Dim m = t.between("m", 0, 9), n = t.between("n", 0, 9);
    const Subject A(t, m, n);
    FLAG_Obj TL, TR, BL, BR, A00, A01, A02, A10, A11, A12, A20, A21, A22, merged;
    Dim i = t.between("i", 0, m / 2), j = t.between("j", 0, n / 2);
    FLAG_Part_2x2(A.operand.object(), &TL, &TR, &BL, &BR, i, j, corner(top, left));
    while (true) {
      A.require_grid({TL, TR, BL, BR}, halves(m, top, i), halves(n, left, j));
      FLAG_Merge_2x2(TL, TR, BL, BR, &merged);
      require_equal(to_host(merged), A.values);
      if (i == m || j == n) break;
      const Dim mb = t.between("mb", 1, m - i), nb = t.between("nb", 1, n - j);
      FLAG_Repart_2x2_to_3x3(TL, TR, &A00, &A01, &A02, &A10, &A11, &A12, BL, BR, &A20, &A21, &A22, mb, nb,
                             corner(!top, !left));
      A.require_grid({A00, A01, A02, A10, A11, A12, A20, A21, A22}, thirds(m, top, i, mb), thirds(n, left, j, nb));
      FLAG_Cont_with_3x3_to_2x2(&TL, &TR, A00, A01, A02, A10, A11, A12, &BL, &BR, A20, A21, A22, corner(top, left));
      i += mb;
      j += nb;
    }
  };
  in_c(body, seeded());
}

Test(partition, a_loop_over_rows) {
  const auto body = [](Trial& t) {
    const bool top = t.both("top");
    const Dim m = t.between("m", 0, 9), n = t.between("n", 0, 3);
    const Subject A(t, m, n);
    FLAG_Obj AT, AB, A0, A1, A2, merged;
    Dim i = t.between("i", 0, m / 2);
    FLAG_Part_2x1(A.operand.object(), &AT, &AB, i, top ? FLAG_TOP : FLAG_BOTTOM);
    while (true) {
      A.require_grid({AT, AB}, halves(m, top, i), {0, n});
      FLAG_Merge_2x1(AT, AB, &merged);
      require_equal(to_host(merged), A.values);
      if (i == m) break;
      const Dim mb = t.between("mb", 1, m - i);
      FLAG_Repart_2x1_to_3x1(AT, &A0, &A1, AB, &A2, mb, top ? FLAG_BOTTOM : FLAG_TOP);
      A.require_grid({A0, A1, A2}, thirds(m, top, i, mb), {0, n});
      FLAG_Cont_with_3x1_to_2x1(&AT, A0, A1, &AB, A2, top ? FLAG_TOP : FLAG_BOTTOM);
      i += mb;
    }
  };
  in_c(body, seeded());
}

Test(partition, a_loop_over_columns) {
  const auto body = [](Trial& t) {
    const bool left = t.both("left");
    const Dim m = t.between("m", 0, 3), n = t.between("n", 0, 9);
    const Subject A(t, m, n);
    FLAG_Obj AL, AR, A0, A1, A2, merged;
    Dim j = t.between("j", 0, n / 2);
    FLAG_Part_1x2(A.operand.object(), &AL, &AR, j, left ? FLAG_LEFT : FLAG_RIGHT);
    while (true) {
      A.require_grid({AL, AR}, {0, m}, halves(n, left, j));
      FLAG_Merge_1x2(AL, AR, &merged);
      require_equal(to_host(merged), A.values);
      if (j == n) break;
      const Dim nb = t.between("nb", 1, n - j);
      FLAG_Repart_1x2_to_1x3(AL, AR, &A0, &A1, &A2, nb, left ? FLAG_RIGHT : FLAG_LEFT);
      A.require_grid({A0, A1, A2}, {0, m}, thirds(n, left, j, nb));
      FLAG_Cont_with_1x3_to_1x2(&AL, &AR, A0, A1, A2, left ? FLAG_LEFT : FLAG_RIGHT);
      j += nb;
    }
  };
  in_c(body, seeded());
}

// FLAME code relies on both.
Test(partition, a_part_is_cut_down_to_the_object_and_may_overwrite_it) {
  in_c([](Trial& t) {
    const Subject A(t, 4, 3);
    FLAG_Obj TL = A.operand.object(), TR, BL, BR;
    FLAG_Part_2x2(TL, &TL, &TR, &BL, &BR, 9, 2, FLAG_TL);
    A.require_grid({TL, TR, BL, BR}, {0, 4, 4}, {0, 2, 3});
    FLAG_Merge_1x2(TL, TR, &TR);
    require_equal(to_host(TR), A.values);
  });
}

Test(partition, the_blocks_of_a_repartition_can_be_merged) {
  in_c([](Trial& t) {
    const Subject A(t, 6, 6);
    FLAG_Obj TL, TR, BL, BR, A00, A01, A02, A10, A11, A12, A20, A21, A22, panel;
    FLAG_Part_2x2(A.operand.object(), &TL, &TR, &BL, &BR, 1, 1, FLAG_TL);
    FLAG_Repart_2x2_to_3x3(TL, TR, &A00, &A01, &A02, &A10, &A11, &A12, BL, BR, &A20, &A21, &A22, 2, 2, FLAG_BR);
    FLAG_Merge_2x1(A11, A21, &panel);
    require_equal(to_host(panel), A.values.block(1, 1, 5, 2));
    FLAG_Merge_2x2(A11, A12, A21, A22, &panel);
    require_equal(to_host(panel), A.values.block(1, 1, 5, 5));
  });
}

Test(sweep, exposes_the_blocks_of_any_views_in_step) {
  const auto body = [](Trial& t) {
    const bool ahead = t.both("forward");
    const flag::Direction direction = ahead ? flag::forward : flag::backward;
    const Dim n = t.between("n", 0, 9), block = t.any<Dim>("block", {1, 2, 3, 4, INT64_MAX});
    const auto form = [&] { return Form{t.any("trans", transpositions), whole, t.either("reversed")}; };
    const Dim wider = n + t.between("more_columns", 0, 2);
    const Subject A(t, n, wider, form()), B(t, n, 2, form()), C(t, 3, n, form());
    Dim done = 0;
    for (auto [a, b, c] :
         sweep(diagonal(A.operand.view()), rows(B.operand.view()), columns(C.operand.view()), direction, block)) {
      const Dim step = std::min(block, n - done);
      A.require_grid(listed(a), thirds(n, ahead, done, step), thirds(wider, ahead, done, step));
      B.require_grid(listed(b), thirds(n, ahead, done, step), {0, 2});
      C.require_grid(listed(c), {0, 3}, thirds(n, ahead, done, step));
      done += step;
    }
    require(done == n);
  };
  in_cpp(body, seeded());
}

Test(sweep, only_diagonal_blocks_keep_the_triangle) {
  in_cpp([](Trial& t) {
    const flag::Matrix A = zeros(t, 6, 6);
    for (const auto& blocks : sweep(diagonal(unit(lower(A))), flag::forward, 2)) {
      for (std::size_t k = 0; k < blocks.size(); ++k) {
        if (!blocks[k].empty())
          require(blocks[k].is(View::lower) == (k % 4 == 0) && blocks[k].is(View::unit) == (k % 4 == 0));
      }
    }
  });
}

Test(views, any_chain_of_blocks_and_turns_shows_what_the_reference_does) {
  const auto body = [](Trial& t) {
    const Subject A(t, 12, 10);
    View view = A.operand;
    Dense expected = A.values;
    for (int step = 0; step < 7; ++step) {
      const auto turn = t.any<std::string>("turn", {"block", "block", "transpose", "adjoint", "reverse", "rows"});
      if (turn == "block") {
        const Dim i = t.between("i", 0, view.length() / 3),
                  m = view.length() - i - t.between("below", 0, view.length() / 3);
        const Dim j = t.between("j", 0, view.width() / 3),
                  n = view.width() - j - t.between("beside", 0, view.width() / 3);
        view = view.block(i, j, m, n);
        expected = expected.block(i, j, m, n);
      } else if (turn == "rows") {
        view = flag::reverse_rows(view);
        expected =
            generate(expected.m(), expected.n(), [&](Dim i, Dim j) { return expected(expected.m() - 1 - i, j); });
      } else {
        view = turn == "transpose" ? transpose(view) : turn == "adjoint" ? adjoint(view) : reverse(view);
        expected = turn == "transpose" ? transpose(expected)
                   : turn == "adjoint" ? adjoint(expected)
                                       : reverse(expected);
      }
    }
    require_equal(to_host(view), expected);
    const View last = view.block(view.length() - 1, view.width() - 1, 1, 1);
    require(flag::value_of(last) == expected(expected.m() - 1, expected.n() - 1));
    const Dim distance = (view.length() - 1) * view.row_stride() + (view.width() - 1) * view.col_stride();
    require(last.data() == static_cast<Number*>(view.data()) + distance);
  };
  in_cpp(body, Trials().of({flag::Type::complex128}).rounds(200));
}
