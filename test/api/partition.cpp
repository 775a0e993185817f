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

flag::Direction direction_of(bool ahead) { return ahead ? flag::forward : flag::backward; }

// Notes where each exposure that it is shown begins and ends.
struct Passes : flag::Observer {
  void repartitioned(const flag::Exposure& step, const flag::Site& /*site*/) override {
    edges.insert(edges.end(), {step.i, step.i + step.m});
  }
  void continued(const flag::Exposure& step, const flag::Site& /*site*/) override {
    edges.insert(edges.end(), {step.j, step.j + step.n});
  }

  Edges edges;
};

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

Test(sweep, takes_any_number_of_operands_and_ends_with_a_shorter_one) {
  const auto body = [](Trial& t) {
    const bool ahead = t.both("forward");
    const Dim n = t.between("n", 0, 8), block = t.between("block", 1, 4), fewer = t.between("fewer", 0, n);
    const Subject A(t, n, n), x(t, fewer, 1), B(t, n, 2), C(t, 3, n);
    Dim done = 0;
    for (auto [a, xs, b, c] : sweep(diagonal(A.operand.view()), shorter(rows(x.operand.view())), rows(B.operand.view()),
                                    columns(C.operand.view()), direction_of(ahead), block)) {
      const Dim step = std::min(block, fewer - done);
      A.require_grid(listed(a), thirds(n, ahead, done, step), thirds(n, ahead, done, step));
      x.require_grid(listed(xs), thirds(fewer, ahead, done, step), {0, 1});
      B.require_grid(listed(b), thirds(n, ahead, done, step), {0, 2});
      C.require_grid(listed(c), {0, 3}, thirds(n, ahead, done, step));
      done += step;
    }
    require(done == fewer);
  };
  in_cpp(body, seeded());
}

Test(sweep, asks_a_function_for_each_step_and_shows_it_what_is_left) {
  const auto body = [](Trial& t) {
    const bool ahead = t.both("forward");
    const Dim n = t.between("n", 0, 9);
    const Subject A(t, n, n), B(t, n, 2);
    Dim done = 0, step = 0, asked = 0, iterations = 0;
    const auto choose = [&](const View& rest_of_A, const View& rest_of_B) {
      const Dim first = ahead ? done : 0;
      require_equal(to_host(rest_of_A), A.values.block(first, first, n - done, n - done));
      require_equal(to_host(rest_of_B), B.values.block(first, 0, n - done, 2));
      ++asked;
      return step = t.between("step", 1, 3);
    };
    for (auto [a, b] : sweep(diagonal(A.operand.view()), rows(B.operand.view()), direction_of(ahead), choose)) {
      step = std::min(step, n - done);
      A.require_grid(listed(a), thirds(n, ahead, done, step), thirds(n, ahead, done, step));
      done += step;
      ++iterations;
    }
    require(done == n && asked == iterations);
  };
  in_cpp(body, seeded());
}

// NOLINTBEGIN(readability-redundant-parentheses): they bypass the macros, which cannot take a pack
Test(sweep, exposes_several_blocks_alike_in_c_and_cpp_and_reports_those_that_it_passes) {
  const auto body = [](Trial& t) {
    const bool ahead = t.both("forward");
    const int passed = static_cast<int>(t.between("passed", 1, 3));
    const Dim n = t.between("n", 0, 10), b1 = t.between("b1", 1, 3), b2 = t.between("b2", 0, 2);
    const Subject A(t, n, n);
    const auto require_fifths = [&](const std::vector<View>& blocks, Dim done) {
      Edges edges{0, done, done + b1, done + b1 + b2, done + b1 + b2 + 1, n};
      for (Dim& edge : edges) edge = ahead ? std::min(edge, n) : n - std::min(edge, n);
      std::ranges::sort(edges);
      A.require_grid(blocks, edges, edges);
    };
    const Dim distance = b1 + (passed > 1 ? b2 : 0) + (passed > 2 ? 1 : 0);
    Edges expected;
    for (Dim done = 0; done < n; done += distance) {
      const Edges edges = thirds(n, ahead, done, std::min(distance, n - done));
      expected.insert(expected.end(), {edges[1], edges[2], edges[1], edges[2]});
    }

    Passes cpp;
    Dim done = 0;
    for (auto a : sweep(diagonal(A.operand.view()), direction_of(ahead), flag::exposing(b1, b2, 1).advancing(passed))) {
      require_fifths(listed(a), std::exchange(done, done + distance));
    }
    require(cpp.edges == expected);

    Passes c;
    FLAG_Obj TL, TR, BL, BR;
    std::array<FLAG_Obj, 25> a{};
    FLAG_Part_2x2(A.operand.object(), &TL, &TR, &BL, &BR, 0, 0, ahead ? FLAG_TL : FLAG_BR);
    for (done = 0; done < n; done += distance) {
      std::apply(
          [&](auto&... blocks) {
            (FLAG_Repart_2x2_to_5x5)(TL, TR, BL, BR, &blocks..., std::min(b1, n - done), b2, 1, passed,
                                     ahead ? FLAG_BR : FLAG_TL);
            require_fifths(listed(a), done);
            (FLAG_Cont_with_5x5_to_2x2)(&TL, &TR, &BL, &BR, blocks..., ahead ? FLAG_TL : FLAG_BR);
          },
          a);
    }
    require(c.edges == expected && (ahead ? TL : BR).m == n);
  };
  in_c(body, seeded());
}

Test(partition, four_by_four_and_its_mistakes) {
  in_c([](Trial& t) {
    const Subject A(t, 6, 6);
    FLAG_Obj TL, TR, BL, BR;
    std::array<FLAG_Obj, 16> a{};
    FLAG_Part_2x2(A.operand.object(), &TL, &TR, &BL, &BR, 1, 1, FLAG_TL);
    const auto repart = [&](Dim b2, int passed) {
      return std::apply(
          [&](auto&... b) { return (FLAG_Repart_2x2_to_4x4)(TL, TR, BL, BR, &b..., 2, b2, passed, FLAG_BR); }, a);
    };
    const auto cont_with = [&](FLAG_Quadrant quadrant) {
      return std::apply([&](auto&... b) { return (FLAG_Cont_with_4x4_to_2x2)(&TL, &TR, &BL, &BR, b..., quadrant); }, a);
    };
    require(handled(repart(-1, 1)).code == FLAG_ERROR_ARGUMENT && handled(repart(1, 3)).code == FLAG_ERROR_ARGUMENT);
    repart(1, 1);
    A.require_grid(listed(a), {0, 1, 3, 4, 6}, {0, 1, 3, 4, 6});
    require(contains(handled(cont_with(FLAG_BR)).message, "A11 (2 x 2) was taken from FLAG_BR"));
    cont_with(FLAG_TL);
    A.require_grid({TL, TR, BL, BR}, {0, 3, 6}, {0, 3, 6});
  });
}
// NOLINTEND(readability-redundant-parentheses)

Test(sweep, names_its_line_and_the_cause_of_a_bad_step_or_operand) {
  in_cpp([](Trial& t) {
    using flag::exposing, flag::forward;
    const flag::Matrix A = zeros(t, 4, 4), x = zeros(t, 3, 1);
    THROWN_BY(sweep(diagonal(A), rows(A), columns(A), rows(x), forward, 1))
        .is(FLAG_ERROR_SIZE, "sweep", {"the fourth operand (3 x 1) has 3"});
    THROWN_BY(sweep(shorter(rows(A)), rows(x), forward, 1)).is(FLAG_ERROR_SIZE, "sweep", {"marked as shorter"});
    THROWN_BY(sweep(diagonal(A), forward, [](const View&) { return 0; }).begin())
        .is(FLAG_ERROR_ARGUMENT, "sweep", {"block size is 0"});
    THROWN_BY(sweep(diagonal(A), forward, exposing(1, -1))).is(FLAG_ERROR_ARGUMENT, "sweep", {"-1", "negative"});
    THROWN_BY(sweep(diagonal(A), forward, exposing(1, 1).advancing(3)))
        .is(FLAG_ERROR_ARGUMENT, "sweep", {"exposes 2 blocks"});
    THROWN_BY(partition(rows(A), -2)).is(FLAG_ERROR_ARGUMENT, "partition", {"-2", "negative"});
    THROWN_BY(split_first(A)).is(FLAG_ERROR_SIZE, "split_first", {"(4 x 4)"});
    THROWN_BY(side_by_side(A, A)).is(FLAG_ERROR_PARTITION, "side_by_side", {"directly to the right"});
    const auto [TL, TR, BL, BR] = partition(diagonal(A), 1);
    THROWN_BY(merged(TL, BL, TR, BR)).is(FLAG_ERROR_PARTITION, "merged", {"directly below"});
  });
}

Test(views, parts_that_were_cut_once_join_again) {
  const auto body = [](Trial& t) {
    const bool ahead = t.both("forward");
    const Dim n = t.between("n", 1, 6), size = t.between("size", 0, 7);
    const Subject A(t, n, n, Form{t.any("trans", transpositions), whole, t.either("reversed")});
    const auto parts = partition(diagonal(lower(A.operand.view())), size, direction_of(ahead));
    const auto [TL, TR, BL, BR] = parts;
    const Edges edges = halves(n, ahead, std::min(size, n));
    A.require_grid({general(TL), general(TR), general(BL), general(BR)}, edges, edges);
    require(merged(TL, TR, BL, BR).is(View::lower));
    require_equal(to_host(general(merged(TL, TR, BL, BR))), A.values);
    require_equal(to_host(side_by_side(BL, BR)), A.values.block(edges[1], 0, n - edges[1], n));
    const auto [first, others] = split_first(A.operand.view().block(0, 0, 1, n));
    require_equal(to_host(first), A.values.block(0, 0, 1, 1));
    require(others.length() * others.width() == n - 1);
    if (n > 1) require_equal(to_host(others), A.values.block(0, 1, 1, n - 1));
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
