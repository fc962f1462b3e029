/*
 * The least that a C program does to move 64 B messages over the stand-in: plain_loop LIST MILLISECONDS.
 * It patches and posts a list of sends, polls their arrivals, checks each, and posts the same receives again.
 * VerbsLoop.java is its twin.
 */
#include "stand_in.h"

#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIZE = 64, LONGEST_LIST = 16, SIGNAL_EVERY = 32, MESSAGES_PER_CLOCK = 1 << 16 };

static _Alignas(SIZE) uint64_t outgoing[LONGEST_LIST][SIZE / 8], incoming[LONGEST_LIST][SIZE / 8];
static struct ibv_sge send_buffers[LONGEST_LIST], receive_buffers[LONGEST_LIST];
static struct ibv_send_wr sends[LONGEST_LIST];
static struct ibv_recv_wr receives[LONGEST_LIST];
static struct ibv_qp *sender, *receiver;
static struct ibv_cq *queue;
static uint64_t sent, received;

static void require(int holds) {
    if (!holds) abort();
}

static void post_receives(void) {
    struct ibv_recv_wr *refused;
    require(ibv_post_recv(receiver, receives, &refused) == 0);
}

static void move(int list) {
    struct ibv_send_wr *refused;
    struct ibv_wc completions[2 * LONGEST_LIST];
    for (int i = 0; i < list; i++) {
        outgoing[i][0] = sends[i].wr_id = sent++;
        sends[i].send_flags = sent % SIGNAL_EVERY == 0 ? IBV_SEND_SIGNALED : 0;
    }
    require(ibv_post_send(sender, sends, &refused) == 0);
    int count = ibv_poll_cq(queue, 2 * LONGEST_LIST, completions);
    for (int i = 0; i < count; i++) {
        require(completions[i].status == IBV_WC_SUCCESS);
        if (completions[i].opcode & IBV_WC_RECV) require(incoming[completions[i].wr_id][0] == received++);
    }
    post_receives();
}

static void connect_pairs(int list) {
    struct ibv_context *context = ibv_open_device(ibv_get_device_list(NULL)[0]);
    struct ibv_pd *domain = ibv_alloc_pd(context);
    queue = ibv_create_cq(context, 2 * LONGEST_LIST, NULL, NULL, 0);
    struct ibv_qp_init_attr wanted = {.send_cq = queue, .recv_cq = queue, .cap.max_recv_wr = LONGEST_LIST};
    sender = ibv_create_qp(domain, &wanted);
    receiver = ibv_create_qp(domain, &wanted);
    ibv_modify_qp(sender, &(struct ibv_qp_attr){.dest_qp_num = receiver->qp_num}, IBV_QP_DEST_QPN);
    for (int i = 0; i < list; i++) {
        send_buffers[i] = (struct ibv_sge){(uintptr_t)outgoing[i], SIZE, 0};
        receive_buffers[i] = (struct ibv_sge){(uintptr_t)incoming[i], SIZE, 0};
        sends[i] = (struct ibv_send_wr){
            .next = i + 1 < list ? &sends[i + 1] : NULL, .sg_list = &send_buffers[i], .num_sge = 1, .opcode = IBV_WR_SEND};
        receives[i] = (struct ibv_recv_wr){
            .wr_id = i, .next = i + 1 < list ? &receives[i + 1] : NULL, .sg_list = &receive_buffers[i], .num_sge = 1};
    }
    post_receives();
}

static double cpu_nanos(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

int main(int argc, char **argv) {
    require(argc == 3);
    int list = atoi(argv[1]);
    require(list >= 1 && list <= LONGEST_LIST);
    connect_pairs(list);
    double start = cpu_nanos(), nanos;
    do {
        for (int moved = 0; moved < MESSAGES_PER_CLOCK; moved += list) move(list);
    } while ((nanos = cpu_nanos() - start) < atof(argv[2]) * 1e6);
    require(received == sent);
    double messages = received;
    printf("CPU_NANOS_PER_MESSAGE=%f MESSAGES_PER_SECOND=%f CALLS_PER_MESSAGE=%f POSTS_PER_MESSAGE=%f "
           "COMPLETIONS_PER_MESSAGE=%f\n",
           nanos / messages, messages / nanos * 1e9, (stand_in_counts.posts + stand_in_counts.polls) / messages,
           stand_in_counts.posts / messages, stand_in_counts.completions / messages);
    return 0;
}
