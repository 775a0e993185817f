// The checked solves, and iterative refinement.
#include <mutex>

#include "python/binding/arguments.hpp"

namespace flag::python {
namespace {

// Python's Factorization. A solve may replace the factors, so threads take turns.
struct Factors {
  std::shared_ptr<Owner> matrix;
  std::optional<Factorization> factorization{};
  std::mutex turn{};

  void run(nb::handle B, const std::function<void(Factorization&, const View&, const Site&)>& work) {
    Entry entry;
    const View operand = B.is_valid() ? entry.view(B) : View();
    entry.use({}, matrix);
    entry.may_wait();
    entry.run([&] {
      const std::scoped_lock lock(turn);
      work(*factorization, operand, entry.site);
    });
  }
};

void bind_reports(nb::module_& m) {
  nb::enum_<Precision>(m, "Precision", "Factors have A's own type, or single precision with refinement.")
      .value("full", Precision::full)
      .value("mixed", Precision::mixed);
  nb::enum_<Fallback>(m, "Fallback", "Why a mixed-precision solve has factored in double after all.")
      .value("none", Fallback::none)
      .value("out_of_range", Fallback::out_of_range)
      .value("factorization_failed", Fallback::factorization_failed)
      .value("refinement_stalled", Fallback::refinement_stalled);
  nb::enum_<SolveMethod>(m, "SolveMethod", "The method that gave an answer.")
      .value("lower_triangular", SolveMethod::lower_triangular)
      .value("upper_triangular", SolveMethod::upper_triangular)
      .value("cholesky", SolveMethod::cholesky)
      .value("lu", SolveMethod::lu)
      .value("qr", SolveMethod::qr)
      .value("least_squares", SolveMethod::least_squares)
      .value("minimum_norm", SolveMethod::minimum_norm)
      .value("pivoted_qr", SolveMethod::pivoted_qr);
  nb::enum_<SolveStatus>(m, "SolveStatus", "How a solve ended. X is written only if it is solved or doubtful.")
      .value("solved", SolveStatus::solved)
      .value("doubtful", SolveStatus::doubtful)
      .value("singular", SolveStatus::singular)
      .value("not_finite", SolveStatus::not_finite)
      .value("overflow", SolveStatus::overflow);

  nb::class_<Refinement>(m, "Refinement", "How iterative refinement ended.")
      .def_ro("converged", &Refinement::converged)
      .def_ro("steps", &Refinement::steps)
      .def_ro("backward_error", &Refinement::backward_error)
      .def("__repr__", repr_of_fields);
  nb::class_<SolveReport>(m, "SolveReport", "What a factorization and its solves had to do.")
      .def_ro("info", &SolveReport::info)
      .def_ro("refinement_steps", &SolveReport::refinement_steps)
      .def_ro("fallback", &SolveReport::fallback)
      .def("__repr__", repr_of_fields);
  nb::class_<SolveDiagnosis, SolveReport>(m, "SolveDiagnosis", "How a system was solved, and how far to trust X.")
      .def_ro("status", &SolveDiagnosis::status)
      .def_ro("message", &SolveDiagnosis::message)
      .def_ro("method", &SolveDiagnosis::method)
      .def_ro("precision", &SolveDiagnosis::precision)
      .def_ro("rcond", &SolveDiagnosis::rcond)
      .def_ro("backward_error", &SolveDiagnosis::backward_error)
      .def_ro("forward_error", &SolveDiagnosis::forward_error)
      .def_ro("rank", &SolveDiagnosis::rank);
}

void bind_factorization(nb::module_& m) {
  nb::class_<Factors>(
      m, "Factorization",
      "The Cholesky factor of an A that names a triangle, or else its LU factors. A must stay as it is.")
      .def(
          "__init__",
          [](Factors* self, Like<View> A, Precision precision) {
            Entry entry;
            const View matrix = take(entry, A);
            std::optional<Factorization> made;
            entry.run([&] {
              made.emplace(matrix, precision, entry.site);
              sync(entry.site);
            });
            new (self) Factors{owner_of(matrix), std::move(made)};
          },
          "A"_a, "precision"_a = Precision::full)
      .def(
          "solve",
          [](Factors& self, Like<View> B) {
            SolveReport report;
            self.run(B.object,
                     [&](Factorization& own, const View& X, const Site& site) { report = own.solve(X, site); });
            return report;
          },
          "B"_a, "B := A⁻¹ B")
      .def(
          "substitute",
          [](Factors& self, Like<View> B) {
            self.run(B.object, [](Factorization& own, const View& X, const Site& site) { own.substitute(X, site); });
          },
          "B"_a, "B := A⁻¹ B, with no refinement.")
      .def(
          "substitute_adjoint",
          [](Factors& self, Like<View> B) {
            self.run(B.object,
                     [](Factorization& own, const View& X, const Site& site) { own.substitute_adjoint(X, site); });
          },
          "B"_a, "B := A⁻ᴴ B, with no refinement.")
      .def_prop_ro(
          "report",
          [](Factors& self) {
            SolveReport report;
            self.run({}, [&](Factorization& own, const View&, const Site&) { report = own.report(); });
            return report;
          },
          "The report of the factorization and the latest solve.")
      .def_prop_ro(
          "precision",
          [](Factors& self) {
            Precision precision{};
            self.run({}, [&](Factorization& own, const View&, const Site&) { precision = own.precision(); });
            return precision;
          },
          "The precision of the factors that it holds now.");
}

}  // namespace

void bind_solvers(nb::module_& m) {
  bind_reports(m);
  bind_factorization(m);
  m.def("_solve", bound(solve), "A"_a, "B"_a, "X"_a, "precision"_a.none());
  m.def("_solve_min_norm", bound(solve_min_norm), "A"_a, "B"_a, "X"_a, "tolerance"_a, "precision"_a.none());
  m.def("solve_mixed", bound(solve_mixed), "A"_a, "B"_a, "B := A⁻¹ B, by factors in single precision and refinement.");
  m.def(
      "refine",
      [](Like<View> A, Like<View> B, const nb::typed<nb::callable, nb::object(Handle)>& solve_roughly) {
        Entry entry;
        const View matrix = take(entry, A), sides = take(entry, B);
        const auto roughly = [&](const View& R) { in_python([&] { solve_roughly(Handle{R}); }); };
        Refinement ended;
        entry.may_wait();
        entry.run([&] { ended = refine(matrix, sides, roughly, entry.site); });
        return ended;
      },
      "A"_a, "B"_a, "solve_roughly"_a, "B := A⁻¹ B, given a function that does so roughly to the view that it gets.");
  m.def("default_precision", bound(default_precision), "A"_a, "B"_a, "The precision that solve takes by default.");
  m.def("single_to_double_ratio", bound(+[](Device device, Site) { return single_to_double_ratio(device); }),
        "device"_a, "The device's nominal rate in float32 over that in float64, or 0 if that is unknown.");
  m.def("has_weak_double", bound(+[](Device device, Site) { return has_weak_double(device); }), "device"_a,
        "Whether that ratio is 16 or more, as on a T4.");
}

}  // namespace flag::python
