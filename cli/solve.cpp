#include <flamegpu/api/operation.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <chrono>
#include <cmath>

#include "cli/command.hpp"
#include "cli/structure.hpp"

namespace flag::cli {

namespace {

struct Arguments {
  std::string matrix, right_sides, output, backend;
  io::ReadOptions reading;
};

struct Method {
  const char* name;
  // Overwrites X, which holds the right sides, and returns LAPACK's info.
  Dim (*solve)(const View& A, const View& X);
  bool triangular;
};

template <View (*Triangle)(const View&)>
Dim substitute(const View& A, const View& X) {
  trsm(left, 1, Triangle(A), X);
  return 0;
}

Dim solve_by_cholesky(const View& A, const View& X) {
  const Matrix L = copy_of(A);
  if (const Dim info = chol(lower(L)); info != 0) return info;
  trsm(left, 1, lower(L), X);
  trsm(left, 1, adjoint(lower(L)), X);
  return 0;
}

Method choose_method(const io::MatrixFile& file, const std::string& path) {
  require_square(file.matrix, path, "solve");
  if (is_zero_above_diagonal(file.matrix)) return {"lower triangular", substitute<lower>, true};
  if (is_zero_below_diagonal(file.matrix)) return {"upper triangular", substitute<upper>, true};
  if (const auto violation = hermitian_violation(file)) {
    throw std::invalid_argument(
        fmt::format("{}: solve takes positive definite and triangular matrices, and this one is neither triangular "
                    "nor Hermitian: {}",
                    path, *violation));
  }
  hermitianize(lower(file.matrix));
  return {"cholesky", solve_by_cholesky, false};
}

// Counted from 1, or 0 if there is none.
Dim first_zero_on_diagonal(const Matrix& A) {
  const Entries a(A);
  for (Dim i = 0; i < A.length(); ++i) {
    if (a(i, i) == 0.0) return i + 1;
  }
  return 0;
}

// The narrowest type that holds both.
Type common_type(Type a, Type b) {
  const Type complex = is_single(a) && is_single(b) ? Type::complex64 : Type::complex128;
  return is_complex(a) || is_complex(b) ? complex : real_type(complex);
}

Matrix widened(Matrix A, Type type) {
  if (A.type() == type) return A;
  Matrix wide(type, A.length(), A.width(), A.device());
  const Entries from(A);
  with_element(type, [&]<class T>(T) {
    T* to = static_cast<T*>(wide.data());
    const Dim ld = wide.col_stride();
    for (Dim j = 0; j < A.width() && !A.empty(); ++j) {
      for (Dim i = 0; i < A.length(); ++i) {
        if constexpr (is_complex(type_of<T>)) {
          to[i + j * ld] = T(from(i, j));
        } else {
          to[i + j * ld] = static_cast<T>(from(i, j).real());
        }
      }
    }
  });
  return wide;
}

Matrix read_right_sides(const Arguments& arguments, Dim n) {
  Matrix B = read_input(arguments.right_sides, arguments.reading).matrix;
  if (B.length() == n) return B;
  if (B.length() == 1 && B.width() == n) return copy_of(transpose(B));
  throw std::invalid_argument(fmt::format("{}: the right side is {} x {}, but the matrix has {} rows",
                                          arguments.right_sides, B.length(), B.width(), n));
}

// ‖B − A X‖ / (n ‖A‖ ‖X‖ ε), overwriting B.
double residual_of(const View& A, const View& X, const View& B) {
  gemm(-1, A, X, 1, B);
  return scaled_norm(B, norm1(A) * norm1(X) * static_cast<double>(A.length()));
}

// By rows, with [real, imaginary] for a complex entry.
Json json_of(const Matrix& X) {
  const Entries x(X);
  Json rows = Json::array();
  for (Dim i = 0; i < X.length(); ++i) {
    Json& row = rows.emplace_back(Json::array());
    for (Dim j = 0; j < X.width(); ++j) {
      row.push_back(is_complex(X.type()) ? Json{x(i, j).real(), x(i, j).imag()} : Json(x(i, j).real()));
    }
  }
  return rows;
}

// As a .txt file has it.
void print_rows(const Matrix& X) {
  const Entries x(X);
  for (Dim i = 0; i < X.length(); ++i) {
    std::string row;
    for (Dim j = 0; j < X.width(); ++j) {
      row += fmt::format("{}{}", j > 0 ? " " : "", x(i, j).real());
      if (is_complex(X.type())) row += fmt::format("{:+}j", x(i, j).imag());
    }
    print(row + "\n");
  }
}

struct Result {
  Method method;
  Matrix X{};  // on the host
  Dim info = 0;
  double residual = NAN, seconds = 0;
  std::optional<std::string> failure{};
};

Result compute(const Arguments& arguments, Device device) {
  io::MatrixFile file = read_input(arguments.matrix, arguments.reading);
  Result result{choose_method(file, arguments.matrix)};
  Matrix right_sides = read_right_sides(arguments, file.matrix.length());
  if (result.method.triangular) result.info = first_zero_on_diagonal(file.matrix);
  if (result.info != 0) {
    result.failure = fmt::format("{0}: the {1} matrix is singular: entry ({2}, {2}) on its diagonal is zero",
                                 arguments.matrix, result.method.name, result.info);
    return result;
  }

  const Type type = common_type(file.matrix.type(), right_sides.type());
  const Matrix A = moved_to(device, widened(std::move(file.matrix), type));
  const Matrix B = moved_to(device, widened(std::move(right_sides), type));
  Matrix X = copy_of(B);
  sync();
  const auto start = std::chrono::steady_clock::now();
  result.info = result.method.solve(A, X);
  sync();
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (result.info != 0) {
    result.failure = not_positive_definite(arguments.matrix, result.info);
    return result;
  }
  result.residual = residual_of(A, X, B);
  result.failure = failed_residual(result.residual);
  result.X = moved_to(Device("cpu"), std::move(X));
  return result;
}

Status solve(Arguments arguments, const Common& common) {
  const Device device = arguments.backend.empty() ? default_device() : Device(arguments.backend);
  const bool to_file = !arguments.output.empty();
  if (to_file) io::check_matrix_path(arguments.output);
  arguments.reading.type = common.type;
  arguments.reading.copies = device.on_host() ? 2 : 1;  // each file has a factor or a solution beside it

  const Result result = compute(arguments, device);
  if (!result.failure && to_file) io::write_matrix(arguments.output, result.X);
  if (common.json) {
    Json object{{"method", result.method.name},
                {"info", result.info},
                {"residual", result.residual},
                {"seconds", result.seconds},
                {"backend", device.backend_name()}};
    if (result.failure) object["error"] = *result.failure;
    if (!result.failure && !to_file) object["solution"] = json_of(result.X);
    print_json(object);
  } else if (!result.failure) {
    const std::string summary =
        fmt::format("solved by the {} method in {} on {}: {:.3g} seconds, residual {:.3g}", result.method.name,
                    name_of(result.X.type()), device.backend_name(), result.seconds, result.residual);
    if (to_file) {
      print(summary + "\n");
    } else {
      print_rows(result.X);
      complain(summary);
    }
  }
  if (result.failure) complain(*result.failure);
  return result.failure ? Status::failed : Status::success;
}

}  // namespace

Action declare_solve(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  options.positional("MATRIX", arguments->matrix, "A, which is positive definite or triangular");
  options.positional("RHS", arguments->right_sides, "B: a vector, or one right side in each column");
  options.option("-o,--output", "FILE", arguments->output,
                 "Write X as .mtx, .npy, .csv, .tsv or .txt, instead of printing it");
  options.option("--backend", "B", arguments->backend, "The back end (see flag info)");
  options.text_layout(arguments->reading);
  options.footer(
      "A file with only zeros on one side of its diagonal is a triangular matrix.\n"
      "Exits with 1 if A is Hermitian but not positive definite, or triangular with a zero on its diagonal.\n"
      "Example: flag solve stiffness.mtx loads.csv -o displacements.csv");
  return [arguments](const Common& common) { return solve(*arguments, common); };
}

}  // namespace flag::cli
