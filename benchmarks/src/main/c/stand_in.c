/*
 * A stand-in for libibverbs and a card, for benchmarks only. It completes work at once, in memory, and does nothing
 * else: no key is checked, no lock taken and no event raised. Every queue must be driven by one thread, which spins.
 */
#include "stand_in.h"

#include <errno.h>
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#undef ibv_query_port
#undef ibv_reg_mr

enum { MOST_PAIRS = 1024, MOST_ENTRIES = 1 << 14 };

struct completion {
    uint64_t id;
    uint32_t bytes, opcode, pair;
};

struct receive {
    uint64_t id;
    char *buffer;
};

struct queue {
    struct ibv_cq cq;
    uint32_t head, tail, mask;
    struct completion ring[];
};

struct pair {
    struct ibv_qp qp;
    struct pair *peer;
    uint32_t head, tail, mask;
    struct receive ring[];
};

struct stand_in_counts stand_in_counts;

static struct ibv_device device = {.name = "standin0", .transport_type = IBV_TRANSPORT_IB};
static struct pair *pairs[MOST_PAIRS];
static _Atomic uint32_t pairs_made;

/* The data path. */

static inline void complete(struct ibv_cq *cq, struct completion completion) {
    struct queue *queue = (struct queue *)cq;
    queue->ring[queue->tail++ & queue->mask] = completion;
}

static inline uint32_t gather(char *to, const struct ibv_send_wr *request) {
    uint32_t bytes = 0;
    for (int i = 0; i < request->num_sge; i++) {
        memcpy(to + bytes, (void *)request->sg_list[i].addr, request->sg_list[i].length);
        bytes += request->sg_list[i].length;
    }
    return bytes;
}

static void scatter(const char *from, const struct ibv_send_wr *request) {
    for (int i = 0; i < request->num_sge; from += request->sg_list[i++].length) {
        memcpy((void *)request->sg_list[i].addr, from, request->sg_list[i].length);
    }
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **refused) {
    struct pair *peer = ((struct pair *)qp)->peer;
    stand_in_counts.posts++;
    for (; request; request = request->next) {
        if (request->opcode == IBV_WR_SEND) {
            if (peer->head == peer->tail) {
                *refused = request;
                return ENOBUFS;
            }
            struct receive *receive = &peer->ring[peer->head++ & peer->mask];
            uint32_t bytes = gather(receive->buffer, request);
            complete(peer->qp.recv_cq, (struct completion){receive->id, bytes, IBV_WC_RECV, peer->qp.qp_num});
        } else if (request->opcode == IBV_WR_RDMA_WRITE) {
            gather((char *)request->wr.rdma.remote_addr, request);
        } else if (request->opcode == IBV_WR_RDMA_READ) {
            scatter((char *)request->wr.rdma.remote_addr, request);
        }
        if (request->send_flags & IBV_SEND_SIGNALED) {
            complete(qp->send_cq, (struct completion){request->wr_id, 0, IBV_WC_SEND, qp->qp_num});
        }
    }
    return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **refused) {
    struct pair *pair = (struct pair *)qp;
    stand_in_counts.posts++;
    for (; request; request = request->next) {
        pair->ring[pair->tail++ & pair->mask] = (struct receive){request->wr_id, (char *)request->sg_list->addr};
    }
    return 0;
}

static int poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *out) {
    struct queue *queue = (struct queue *)cq;
    int count = 0;
    for (; count < most && queue->head != queue->tail; count++, out++) {
        const struct completion *completion = &queue->ring[queue->head++ & queue->mask];
        out->wr_id = completion->id;
        out->status = IBV_WC_SUCCESS;
        out->opcode = completion->opcode;
        out->byte_len = completion->bytes;
        out->qp_num = completion->pair;
    }
    stand_in_counts.polls++;
    stand_in_counts.completions += count;
    return count;
}

static int req_notify_cq(struct ibv_cq *cq, int solicited_only) { return 0; }

/* As much of the rest as it takes to connect two queue pairs by hand. */

#define NEW(type, ...) ((type *)memcpy(malloc(sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))

static int destroy(void *object) {
    free(object);
    return 0;
}

static uint32_t ring_size(uint32_t entries) {
    uint32_t size = 1;
    while (size < entries) size *= 2;
    return size;
}

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type) { return NEW(struct ibv_mw, .pd = pd); }
static int dealloc_mw(struct ibv_mw *mw) { return destroy(mw); }

struct ibv_device **ibv_get_device_list(int *count) {
    static struct ibv_device *list[] = {&device, NULL};
    return list;
}

void ibv_free_device_list(struct ibv_device **list) {}

struct ibv_context *ibv_open_device(struct ibv_device *opened) {
    return NEW(struct ibv_context, .device = opened, .async_fd = eventfd(0, EFD_CLOEXEC),
               .ops = {.post_send = post_send, .post_recv = post_recv, .poll_cq = poll_cq,
                       .req_notify_cq = req_notify_cq, .alloc_mw = alloc_mw, .dealloc_mw = dealloc_mw});
}

int ibv_close_device(struct ibv_context *context) {
    close(context->async_fd);
    return destroy(context);
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event) {
    errno = EAGAIN;
    return -1;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *out) {
    *out = (struct ibv_device_attr){
        .phys_port_cnt = 1, .max_mr_size = UINT64_MAX, .max_qp_wr = MOST_ENTRIES, .max_cqe = MOST_ENTRIES,
        .max_sge = 16, .max_sge_rd = 16, .max_qp_rd_atom = 16, .max_qp_init_rd_atom = 16, .max_mw = MOST_ENTRIES,
        .device_cap_flags = IBV_DEVICE_MEM_WINDOW_TYPE_2B};
    return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *out) {
    *(struct ibv_port_attr *)out = (struct ibv_port_attr){
        .state = IBV_PORT_ACTIVE, .link_layer = IBV_LINK_LAYER_ETHERNET, .max_mtu = IBV_MTU_4096,
        .active_mtu = IBV_MTU_4096, .max_msg_sz = 1 << 30, .gid_tbl_len = 1};
    return 0;
}

/* Its one address is 127.0.0.1. */
int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *out) {
    *out = (union ibv_gid){.raw = {[10] = 0xff, 0xff, 127, 0, 0, 1}};
    return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) { return NEW(struct ibv_pd, .context = context); }
int ibv_dealloc_pd(struct ibv_pd *pd) { return destroy(pd); }

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t bytes, int access) {
    return NEW(struct ibv_mr, .pd = pd, .addr = address, .length = bytes);
}

int ibv_dereg_mr(struct ibv_mr *mr) { return destroy(mr); }

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
    return NEW(struct ibv_comp_channel, .context = context, .fd = eventfd(0, EFD_CLOEXEC));
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
    close(channel->fd);
    return destroy(channel);
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *user, struct ibv_comp_channel *channel,
                             int vector) {
    uint32_t size = ring_size(entries);
    struct queue *queue = malloc(sizeof *queue + size * sizeof *queue->ring);
    *queue = (struct queue){.cq = {.context = context, .cqe = size}, .mask = size - 1};
    return &queue->cq;
}

int ibv_destroy_cq(struct ibv_cq *cq) { return destroy(cq); }

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *wanted) {
    uint32_t number = ++pairs_made, size = ring_size(wanted->cap.max_recv_wr);
    if (number >= MOST_PAIRS) {
        errno = ENOMEM;
        return NULL;
    }
    struct pair *pair = pairs[number] = malloc(sizeof *pair + size * sizeof *pair->ring);
    *pair = (struct pair){
        .qp = {.context = pd->context, .send_cq = wanted->send_cq, .recv_cq = wanted->recv_cq, .qp_num = number},
        .mask = size - 1};
    return &pair->qp;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask) {
    if (mask & IBV_QP_DEST_QPN) ((struct pair *)qp)->peer = pairs[attributes->dest_qp_num];
    return 0;
}

/* Its peer still points at it, so it only loses its receives. */
int ibv_destroy_qp(struct ibv_qp *qp) {
    struct pair *pair = (struct pair *)qp;
    pair->head = pair->tail;
    return 0;
}
