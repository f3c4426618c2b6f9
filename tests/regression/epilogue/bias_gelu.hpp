// bias_gelu.hpp
struct BiasGelu {
  float scale;

  __host__ __device__ float operator()(float sum, float bias) const {
    const float x = scale * sum + bias;
    return 0.5f * x * (1 + erff(x * 0.70710678f));
  }
};
