// why: copying the whole neighbour also loads its vel, which that neighbour is storing
// args: --block-dim 64 --grid-dim 2
// expect race: true, array w.bodies, lines 9 11
struct Body { float pos; float vel; };
struct World { Body* bodies; int count; float dt; };
__global__ void pull(World w, Body* seen) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i + 1 >= w.count) return;
  seen[i] = w.bodies[i + 1];
  Body* me = w.bodies + i;
  me->vel += w.dt * (seen[i].pos - me->pos);
}
