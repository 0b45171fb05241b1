// Eigen on Boost's float128. Usage: eigen_boost product|inverse|cholesky|qr|eigh|eig|svd N A.txt [B.txt]
// Prints the best time in seconds, and the size of the first entry of the result, or of its first part.
#include <Eigen/Dense>
#include <boost/multiprecision/eigen.hpp>
#include <boost/multiprecision/float128.hpp>
#include <boost/version.hpp>
#include <cstdio>
#include <fstream>

#include "timing.h"

using Number = boost::multiprecision::float128;
using Matrix = Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic>;

static Matrix read_matrix(const char* path, int n) {
  Matrix matrix(n, n);
  std::ifstream file(path);
  std::string word;
  for (int i = 0; i < n * n && file >> word; ++i) matrix.data()[i] = Number(word);
  return matrix;
}

// Every factorization forms all of its factors, as ours do.
static Number run_task(const std::string& task, const Matrix& a, const Matrix& b) {
  if (task == "product") return Matrix(a * b)(0, 0);
  if (task == "inverse") return Matrix(a.partialPivLu().inverse())(0, 0);
  if (task == "cholesky") return Matrix(a.llt().matrixL())(0, 0);
  if (task == "qr") return Matrix(a.householderQr().householderQ())(0, 0);
  if (task == "eigh") return Eigen::SelfAdjointEigenSolver<Matrix>(a).eigenvalues()(0);
  if (task == "eig") {
    // The order of the eigenvalues is arbitrary, so the result is the largest real part.
    return Eigen::EigenSolver<Matrix>(a).eigenvalues().real().maxCoeff();
  }
  return Eigen::BDCSVD<Matrix>(a, Eigen::ComputeThinU | Eigen::ComputeThinV).singularValues()(0);
}

int main(int count, char** arguments) {
  if (count == 1) {
    std::printf("Eigen %d.%d.%d with Boost %d.%d\n", EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION,
                BOOST_VERSION / 100000, BOOST_VERSION / 100 % 1000);
    return 0;
  }
  const int n = std::stoi(arguments[2]);
  const Matrix a = read_matrix(arguments[3], n);
  const Matrix b = count > 4 ? read_matrix(arguments[4], n) : Matrix();
  Number result;
  const double seconds = best_seconds([&] { result = run_task(arguments[1], a, b); });
  std::printf("%g %.17g\n", seconds, static_cast<double>(abs(result)));
}
