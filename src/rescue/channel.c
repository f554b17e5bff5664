#include "rescue/channel.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union rights {
  struct cmsghdr header;
  char bytes[CMSG_SPACE(2 * sizeof(int))];
} rights;

bool gl_channel_send(int socket, gl_message message, const int descriptors[2]) {
  message.version = GL_CHANNEL_VERSION;
  size_t size = sizeof(int) * (size_t)((descriptors[0] >= 0) + (descriptors[1] >= 0));
  rights attached;
  memset(&attached, 0, sizeof attached);
  attached.header = (struct cmsghdr){
      .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(&attached.header), descriptors, size);
  struct msghdr envelope = {.msg_iov = &(struct iovec){&message, sizeof message},
                            .msg_iovlen = 1,
                            .msg_control = size ? &attached : NULL,
                            .msg_controllen = size ? CMSG_SPACE(size) : 0};
  return TEMP_FAILURE_RETRY(sendmsg(socket, &envelope, MSG_NOSIGNAL)) == sizeof message;
}

bool gl_channel_receive(int socket, gl_message *message, int descriptors[2]) {
  rights attached;
  struct msghdr envelope = {.msg_iov = &(struct iovec){message, sizeof *message},
                            .msg_iovlen = 1,
                            .msg_control = &attached,
                            .msg_controllen = sizeof attached};
  descriptors[0] = descriptors[1] = -1;
  if (TEMP_FAILURE_RETRY(recvmsg(socket, &envelope, 0)) != sizeof *message)
    return false;
  const struct cmsghdr *header = CMSG_FIRSTHDR(&envelope);
  if (header)
    memcpy(descriptors, CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
  return message->version == GL_CHANNEL_VERSION;
}
