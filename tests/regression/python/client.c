/* A C program written against the first version of the ABI. It must go on working unchanged. */
#include <ckb/ckb.h>
#include <stdio.h>

_Static_assert(sizeof(ckb_tensor) == 48 && sizeof(ckb_convolution) == 216 &&
                   sizeof(ckb_choice) == 24,
               "the structures never change");

int main(void) {
  float input[] = {1, 2, 3, 4}, weight[] = {0, 0}, output[] = {1, 10, 100};
  const int64_t shapes[][3] = {{1, 1, 4}, {1, 1, 2}, {1, 1, 3}};
  const ckb_tensor tensors[] = {{input, 1, 0, 3, 2, 32, 1, shapes[0], NULL, 0},
                                {weight, 1, 0, 3, 2, 32, 1, shapes[1], NULL, 0},
                                {output, 1, 0, 3, 2, 32, 1, shapes[2], NULL, 0}};
  const ckb_tensor* pointers[] = {&tensors[0], &tensors[1], &tensors[2]};
  const ckb_convolution convolution = {
      .direction = CKB_BACKWARD_WEIGHT, .groups = 1, .strides = {1}, .dilations = {1}};
  ckb_operator* op;
  ckb_choice choice;
  if (ckb_create_convolution(&convolution, &op) || ckb_choose(op, pointers, 3, &choice) ||
      ckb_run(op, pointers, 3, NULL, NULL)) {
    puts(ckb_last_error());
    return 1;
  }
  printf("%s: %g %g\n", choice.instance, weight[0], weight[1]);
  pointers[1] = NULL;
  const ckb_status status = ckb_run(op, pointers, 3, NULL, NULL);
  printf("%d: %s\n", status, ckb_last_error());
  ckb_destroy(op);
  return 0;
}
