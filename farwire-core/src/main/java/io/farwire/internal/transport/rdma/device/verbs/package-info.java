/** The card interface on real devices, through farwire-verbs. */
package io.farwire.internal.transport.rdma.device.verbs;
