/* Just enough of an old libibverbs for StandInTest: no ibv_reg_mr_iova2, no GID types, no fork status. */
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <sys/mman.h>

#undef ibv_query_port
#undef ibv_reg_mr
#undef ibv_get_device_list

struct queue {
    struct ibv_cq cq;
    volatile int ready;
    uint64_t id;
};

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
    struct queue *queue = (struct queue *) qp->send_cq;
    queue->id = wr->wr_id;
    queue->ready = 1;
    return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) { return 0; }

static int poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *wc) {
    struct queue *queue = (struct queue *) cq;
    /* Lingering gives a racing destroy its best chance. */
    for (int i = 0; i < 100000; i++) {
        if (queue->ready) {
            queue->ready = 0;
            *wc = (struct ibv_wc) {.wr_id = queue->id};
            return 1;
        }
    }
    return 0;
}

static int query_device_ex(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
                           struct ibv_device_attr_ex *attr, size_t size) {
    attr->odp_caps.general_caps = IBV_ODP_SUPPORT | IBV_ODP_SUPPORT_IMPLICIT;
    attr->odp_caps.per_transport_caps.rc_odp_caps = IBV_ODP_SUPPORT_SEND;
    return 0;
}

static struct ibv_device device = {.name = "standin0"};
static struct ibv_device *devices[] = {&device, NULL};
static struct verbs_context extended = {
    .query_device_ex = query_device_ex,
    .sz = sizeof extended,
    .context = {
        .device = &device,
        .ops = {.post_send = post_send, .post_recv = post_recv, .poll_cq = poll_cq},
        .async_fd = -1,
        .abi_compat = __VERBS_ABI_IS_EXTENDED,
    },
};

static int release(void *object) {
    free(object);
    return 0;
}

struct ibv_device **ibv_get_device_list(int *count) { return devices; }
void ibv_free_device_list(struct ibv_device **list) {}
struct ibv_context *ibv_open_device(struct ibv_device *which) { return &extended.context; }
int ibv_close_device(struct ibv_context *context) { return 0; }
struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) { return calloc(1, sizeof(struct ibv_pd)); }
int ibv_dealloc_pd(struct ibv_pd *pd) { return release(pd); }
int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask) { return 0; }
int ibv_destroy_qp(struct ibv_qp *qp) { return release(qp); }
int ibv_destroy_cq(struct ibv_cq *cq) { return munmap(cq, sizeof(struct queue)); }

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attr) {
    ((struct ibv_port_attr *) attr)->gid_tbl_len = 4;
    return 0;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid) {
    *gid = (union ibv_gid) {.raw[15] = index == 2 ? 7 : 0};
    return 0;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) {
    if ((access & IBV_ACCESS_ON_DEMAND) && (address || length != SIZE_MAX)) {
        errno = EINVAL;
        return NULL;
    }
    struct ibv_mr *mr = malloc(sizeof *mr);
    *mr = (struct ibv_mr) {.addr = address, .lkey = access};
    return mr;
}

int ibv_dereg_mr(struct ibv_mr *mr) {
    /* A card may write until the last moment. */
    if (mr->lkey & IBV_ACCESS_LOCAL_WRITE) {
        *(volatile char *) mr->addr = 1;
    }
    return release(mr);
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *tag, struct ibv_comp_channel *channel,
                             int vector) {
    return mmap(NULL, sizeof(struct queue), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr) {
    struct ibv_qp *qp = calloc(1, sizeof *qp);
    qp->send_cq = attr->send_cq;
    return qp;
}
